/*-------------------------------------------------------------------------
 *
 * health.c
 *	  The function behind the leaf_health view.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "cluster/cluster.h"
#include "monitor/private.h"
#include "request/request.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_problems);

/* The usual accessors raise an error if the settings are in doubt. */
static bool
is_stripe(void)
{
	return pg_strtoint32(GetConfigOption("leaf.id_increment", false, false)) > 1;
}

/* A database that names itself counts as a node until its worker has found out. */
static bool
is_node(void)
{
	Request		request;

	if (!cluster_has_allocator() || !cluster_worker_id_is_usable(DEBUG1))
		return cluster_has_allocator();
	request_prepare(&request, REQUEST_LOCATE, "");
	return request.allocator != NULL;
}

Datum
leaf_problems(PG_FUNCTION_ARGS)
{
	Health		health = {
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.columns = columns_with_defaults(),
		.is_node = is_node(),
		.is_stripe = is_stripe(),
		.has_served = database_has_served(),
	};

	InitMaterializedSRF(fcinfo, 0);
	shmem_attach();

	check_refills(&health);
	check_lease(&health);
	check_columns(&health);
	check_layouts(&health);
	check_standbys(&health);
	check_publications(&health);
	check_sequences(&health);
	return (Datum) 0;
}
