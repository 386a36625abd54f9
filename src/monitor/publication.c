/*-------------------------------------------------------------------------
 *
 * publication.c
 *	  Checks that a subscriber gets what it needs to take over.
 *
 * We read the catalogs, as pg_publication_tables would wait for locks on the tables.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "catalog/partition.h"
#include "catalog/pg_publication.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "cluster/cluster.h"
#include "monitor/private.h"
#include "runtime/compat.h"
#include "schema/schema.h"
#include "store/store.h"

/* The publications that have a table. */
static List *
publications_of(Oid relid)
{
	char		relkind = get_rel_relkind(relid);
	List	   *publications;
	List	   *lineage;
	ListCell   *cell;

	if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
		return NIL;

	lineage = lcons_oid(relid, get_partition_ancestors(relid));
	publications = list_difference_oid(GetAllTablesPublications(), compat_publications_excluding(llast_oid(lineage)));
	foreach(cell, lineage)
	{
		publications = list_concat(publications, compat_publications_including(lfirst_oid(cell)));
		publications = list_concat(publications, GetSchemaPublications(get_rel_namespace(lfirst_oid(cell))));
	}
	return publications;
}

/* Does another primary write to the table as well, with IDs of its own? */
static bool
has_peer(const Column *column)
{
	return cluster_is_shared() &&
		(relation_is_subscribed(column->relid) || relation_is_subscribed(partition_root(column->relid)));
}

/* The publications of the tables that have these uses.  A peer has nothing to take over. */
static List *
publications_with(const List *uses, bool also_to_peers)
{
	List	   *publications = NIL;
	ListCell   *cell;

	foreach(cell, uses)
	{
		const Column *column = ((FunctionUse *) lfirst(cell))->column;

		if (column->relpersistence == RELPERSISTENCE_PERMANENT && (also_to_peers || !has_peer(column)))
			publications = list_concat_unique_oid(publications, publications_of(column->relid));
	}
	return publications;
}

/* Rows of leaf's tables arrive by inserts, and advance by updates. */
static bool
publishes_progress(Oid publication)
{
	HeapTuple	tuple = SearchSysCache1(PUBLICATIONOID, ObjectIdGetDatum(publication));
	bool		publishes;

	if (!HeapTupleIsValid(tuple))
		return true;
	publishes = ((Form_pg_publication) GETSTRUCT(tuple))->pubinsert && ((Form_pg_publication) GETSTRUCT(tuple))->pubupdate;
	ReleaseSysCache(tuple);
	return publishes;
}

/* Report those of the publications that do not carry one of leaf's tables. */
static void
require_table(const Health *health, List *publications, const char *table, const char *consequence)
{
	Oid			relid = extension_relid(table, false);
	List	   *including = publications_of(relid);
	ListCell   *cell;

	foreach(cell, publications)
	{
		bool		includes = list_member_oid(including, lfirst_oid(cell));
		Problem		problem = {.check_name = "unpublished", .subject = get_publication_name(lfirst_oid(cell), true)};
		const char *name;

		if (problem.subject == NULL || (includes && publishes_progress(lfirst_oid(cell))))
			continue;
		name = quote_identifier(problem.subject);
		problem.problem = psprintf("the publication lacks %s%s, so a subscriber that takes over %s",
								   table, includes ? "'s inserts or updates" : "", consequence);
		if (includes)
			problem.hint = psprintf("Run ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate').", name);
		else if (list_member_oid(compat_publications_excluding(relid), lfirst_oid(cell)))
			problem.hint = psprintf("As a superuser, take %s out of the EXCEPT list of publication %s, and refresh its subscriptions.",
									qualified_relation_name(relid), name);
		else
			problem.hint = psprintf("As a superuser, run ALTER PUBLICATION %s ADD TABLE %s, and refresh its subscriptions.",
									name, qualified_relation_name(relid));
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
	scan = table_beginscan_strat(table.relation, table.snapshot, 0, NULL, true, true);
	found = table_scan_getnextslot(scan, ForwardScanDirection, table.row);
	table_endscan(scan);
	table_end(&table, AccessShareLock);
	return found;
}

void
check_publications(const Health *health)
{
	List	   *plain_uses = list_concat(function_uses("leaf_next_id"), function_uses("leaf_next_key"));
	List	   *with_tags = publications_with(list_concat(plain_uses, scoped_id_uses()), false);
	List	   *with_counters = publications_with(gapless_number_uses(), true);
	List	   *with_either = list_union_oid(with_tags, with_counters);

	require_table(health, with_counters, "leaf_counter", "repeats numbers");
	if (has_rows("leaf_grant"))
		require_table(health, with_either, "leaf_grant", "does not know who may draw");

	if (health->is_node)
		require_table(health, with_tags, "leaf_floor", "cannot tell that its allocator is behind");
	else if (health->has_served)
	{
		/* The subscriber would take over the nodes too. */
		List	   *all = list_union_oid(with_either, publications_with(function_uses("snowflake_next_id"), false));

		all = list_concat_unique_oid(all, publications_of(extension_relid("leaf_alloc", false)));
		require_table(health, all, "leaf_alloc", "repeats IDs");
		require_table(health, all, "leaf_worker", "leases worker IDs that are in use");
	}
	else
		require_table(health, with_tags, "leaf_alloc", "repeats IDs");
}
