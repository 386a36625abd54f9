/*-------------------------------------------------------------------------
 *
 * report.c
 *	  Wording a problem as a row of leaf_health.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "monitor/private.h"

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
