/*-------------------------------------------------------------------------
 *
 * health.c
 *	  The function behind the leaf_health view.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"

#include "cluster/cluster.h"
#include "monitor/private.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_problems);

/* A database that names itself counts as a node until its worker has found out. */
static bool
is_node(void)
{
	return cluster_has_allocator() && (!cluster_worker_id_is_usable(DEBUG1) || !tags_are_known_local());
}

Datum
leaf_problems(PG_FUNCTION_ARGS)
{
	Health		health = {
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.columns = columns_with_defaults(),
		.is_node = is_node(),
		.is_stripe = leaf_id_increment > 1,
		.has_served = database_has_served(),
	};

	InitMaterializedSRF(fcinfo, 0);
	shmem_attach();

	check_allocator_is_known(&health);
	check_refills(&health);
	check_lease(&health);
	check_columns(&health);
	check_layouts(&health);
	check_standbys(&health);
	check_publications(&health);
	check_keys(&health);
	check_sequences(&health);
	return (Datum) 0;
}
