/*-------------------------------------------------------------------------
 *
 * publication.c
 *	  Checks that a subscriber gets what it needs to take over.
 *
 * A table draws from leaf if a default or a trigger of its calls a generator,
 * anywhere in an expression.  pg_depend knows that, and pg_publication_tables
 * would wait for locks on the tables.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/partition.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/column_depend.h"
#include "catalog/table.h"
#include "monitor/health.h"

/* What a generator keeps in leaf's tables */
typedef enum Keeps
{
	KEEPS_NOTHING,
	KEEPS_TAGS,
	KEEPS_COUNTERS,
} Keeps;

static const struct
{
	const char *name;
	Keeps		keeps;
}			generators[] = {
	{"leaf_next_id", KEEPS_TAGS},
	{"leaf_next_key", KEEPS_TAGS},
	{"leaf_next_scoped_id", KEEPS_TAGS},
	{"leaf_assign_id", KEEPS_TAGS},
	{"leaf_next_number", KEEPS_COUNTERS},
	{"leaf_assign_number", KEEPS_COUNTERS},
	{"snowflake_next_id", KEEPS_NOTHING},
};

/* The publications that have a table, other than those FOR ALL TABLES. */
static List *
publications_of(Oid relid)
{
	char		relkind = get_rel_relkind(relid);
	List	   *publications = NIL;
	List	   *lineage;
	ListCell   *cell;

	if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
		return NIL;

	lineage = lcons_oid(relid, get_partition_ancestors(relid));
	foreach(cell, lineage)
	{
		publications = list_concat(publications, GetRelationPublications(lfirst_oid(cell)));
		publications = list_concat(publications, GetSchemaPublications(get_rel_namespace(lfirst_oid(cell))));
	}
	return publications;
}

static Oid
table_of_trigger(Oid trigger)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	HeapTuple	tuple = get_catalog_object_by_oid(catalog, Anum_pg_trigger_oid, trigger);

	table_close(catalog, AccessShareLock);
	return HeapTupleIsValid(tuple) ? ((Form_pg_trigger) GETSTRUCT(tuple))->tgrelid : InvalidOid;
}

/* Add the publications of the tables that use a function, or a domain that does. */
static List *
add_users(List *publications, Oid classid, Oid objid)
{
	List	   *rows = dependents_of(classid, objid);
	ListCell   *cell;

	check_stack_depth();
	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);
		const Column *column = NULL;
		Oid			relid = InvalidOid;

		CHECK_FOR_INTERRUPTS();
		if (row->classid == AttrDefaultRelationId)
			column = column_of_default(row->objid);
		else if (row->classid == RelationRelationId)
			column = column_read(row->objid, (AttrNumber) row->objsubid);
		else if (row->classid == TriggerRelationId)
			relid = table_of_trigger(row->objid);
		else if (row->classid == TypeRelationId)
			publications = add_users(publications, TypeRelationId, row->objid);

		if (column != NULL && column->relpersistence == RELPERSISTENCE_PERMANENT)
			relid = column->relid;
		publications = list_concat_unique_oid(publications, publications_of(relid));
	}
	return publications;
}

/* The publications of the tables that use any function of this name. */
static List *
publications_using(Oid schema, const char *name)
{
	CatCList   *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	List	   *publications = NIL;

	for (int i = 0; i < functions->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple);

		if (function->pronamespace == schema)
			publications = add_users(publications, ProcedureRelationId, function->oid);
	}
	ReleaseSysCacheList(functions);
	return publications;
}

/* Report those of the publications that lack one of leaf's tables. */
static void
require_table(const Health *health, List *publications, const char *table, const char *consequence)
{
	Oid			relid;
	List	   *lacking;
	ListCell   *cell;

	if (publications == NIL)
		return;
	relid = extension_relid(table, false);
	lacking = list_difference_oid(publications, publications_of(relid));
	foreach(cell, lacking)
	{
		Problem		problem = {
			.check_name = "unpublished",
			.subject = get_publication_name(lfirst_oid(cell), true),
			.problem = psprintf("the publication lacks %s, so a subscriber that takes over %s", table, consequence),
		};

		if (problem.subject == NULL)
			continue;
		problem.hint = psprintf("As a superuser, run ALTER PUBLICATION %s ADD TABLE %s, and refresh its subscriptions.",
								quote_identifier(problem.subject), qualified_relation_name(relid));
		health_report(health, &problem);
	}
}

/* False also if the table is locked. */
static bool
has_rows(const char *name)
{
	Table		table;
	Blocker		blocker;
	TableScanDesc scan;
	bool		found;

	if (!table_begin(&table, extension_relid(name, false), AccessShareLock, &blocker))
		return false;
	scan = table_beginscan(table.relation, table.snapshot, 0, NULL);
	found = table_scan_getnextslot(scan, ForwardScanDirection, table.row);
	table_endscan(scan);
	table_end(&table, AccessShareLock);
	return found;
}

void
check_publications(const Health *health)
{
	Oid			leaf_alloc = extension_relid("leaf_alloc", false);
	List	   *by_need[KEEPS_COUNTERS + 1] = {NIL};
	List	   *all = list_concat_unique_oid(NIL, publications_of(leaf_alloc));

	for (size_t i = 0; i < lengthof(generators); i++)
	{
		List	   *publications = publications_using(get_rel_namespace(leaf_alloc), generators[i].name);

		by_need[generators[i].keeps] = list_concat_unique_oid(by_need[generators[i].keeps], publications);
		all = list_concat_unique_oid(all, publications);
	}

	require_table(health, by_need[KEEPS_COUNTERS], "leaf_counter", "repeats numbers");
	if (has_rows("leaf_grant"))
		require_table(health, list_union_oid(by_need[KEEPS_TAGS], by_need[KEEPS_COUNTERS]),
					  "leaf_grant", "does not know who may draw");

	if (health->is_node)
		require_table(health, by_need[KEEPS_TAGS], "leaf_floor", "cannot tell that its allocator is behind");
	else if (health->has_served)
	{
		/* The subscriber would take over the nodes too. */
		require_table(health, all, "leaf_alloc", "repeats IDs");
		require_table(health, all, "leaf_worker", "leases worker IDs that are in use");
	}
	else
		require_table(health, by_need[KEEPS_TAGS], "leaf_alloc", "repeats IDs");
}
