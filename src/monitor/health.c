/*-------------------------------------------------------------------------
 *
 * health.c
 *	  The function behind the leaf_health view.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "monitor/private.h"
#include "request/request.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_problems);

void
health_report(const Health *health, const Problem *problem)
{
	Datum		values[] = {
		CStringGetTextDatum(problem->check_name),
		CStringGetTextDatum(problem->is_critical ? "critical" : "warning"),
		CStringGetTextDatum(problem->subject),
		CStringGetTextDatum(problem->problem),
		CStringGetTextDatum(problem->hint),
	};
	bool		nulls[lengthof(values)] = {0};

	tuplestore_putvalues(health->result->setResult, health->result->setDesc, values, nulls);
}

/* The qualified name, or the OID if it has just been dropped: we hold no lock. */
char *
qualified_relation_name(Oid relid)
{
	char	   *schema = get_namespace_name(get_rel_namespace(relid));
	char	   *name = get_rel_name(relid);

	return schema && name ? quote_qualified_identifier(schema, name) : psprintf("%u", relid);
}

char *
qualified_column_name(const Column *column)
{
	return psprintf("%s.%s", qualified_relation_name(column->relid), quote_identifier(column->name));
}

/* So that a problem of a partitioned table is reported once; NULL for others. */
Column *
column_in_parent(const Column *column)
{
	List	   *ancestors = column->relispartition ? get_partition_ancestors(column->relid) : NIL;

	return ancestors != NIL ? column_named(linitial_oid(ancestors), column->name) : NULL;
}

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

	if (!settings_have_allocator() || !settings_worker_id_is_usable(DEBUG1))
		return settings_have_allocator();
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
	check_unattached_keys(&health);
	return (Datum) 0;
}
