/*-------------------------------------------------------------------------
 *
 * insert_path.c
 *	  Whether a role can insert into a table, by any route.
 *
 * A default or a trigger runs as the role that issued the statement, even where a
 * partitioned table, a view or a rule lent it the privilege.  So we retrace what the
 * rewriter allows, from the catalogs alone and without locking a user's table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_class.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "acl/private.h"
#include "runtime/runtime.h"
#include "schema/schema.h"

/* An INSERT, UPDATE or DELETE on a relation that leads to the insert in question */
typedef struct Step
{
	Oid			relid;
	CmdType		command;
	const struct Step *next;	/* NULL for that insert itself */
} Step;

/* A privilege on any column will do. */
static bool
has_privilege(Oid role, const Step *step)
{
	AclMode		mode = step->command == CMD_INSERT ? ACL_INSERT : step->command == CMD_UPDATE ? ACL_UPDATE : ACL_DELETE;
	bool		is_missing = false;

	return pg_class_aclcheck_ext(step->relid, role, mode, &is_missing) == ACLCHECK_OK ||
		(mode != ACL_DELETE && pg_attribute_aclcheck_all(step->relid, role, mode, ACLMASK_ANY) == ACLCHECK_OK);
}

static List *
add_step(List *steps, Oid relid, CmdType command, const Step *next)
{
	Step	   *step;
	ListCell   *cell;

	foreach(cell, steps)
	{
		step = lfirst(cell);
		if (step->relid == relid && step->command == command)
			return steps;
	}
	step = palloc(sizeof(Step));
	*step = (Step) {relid, command, next};
	return lappend(steps, step);
}

static bool
is_invoker_view(Oid relid)
{
	HeapTuple	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	const ViewOptions *options = NULL;
	Datum		stored;
	bool		isnull;

	if (!HeapTupleIsValid(tuple))
		return false;
	stored = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &isnull);
	if (!isnull)
		options = (ViewOptions *) view_reloptions(stored, false);
	ReleaseSysCache(tuple);
	return options != NULL && options->security_invoker;
}

/* Does a view pass changes on to a relation, with its owner's privileges? */
static bool
view_passes_on(Oid view, Query *query, Oid relid)
{
	return get_rel_relkind(view) == RELKIND_VIEW && view_query_is_auto_updatable(query, false) == NULL &&
		rt_fetch(linitial_node(RangeTblRef, query->jointree->fromlist)->rtindex, query->rtable)->relid == relid &&
		!is_invoker_view(view);
}

static bool
query_performs(const Query *query, const Step *step)
{
	ListCell   *cell;

	foreach(cell, query->cteList)
	{
		if (query_performs(castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery), step))
			return true;
	}
	return query->commandType == step->command && rt_fetch(query->resultRelation, query->rtable)->relid == step->relid;
}

/* Add what fires a rule, if the rule takes a step and its owner may. */
static List *
add_rule_event(List *steps, const FormData_pg_rewrite *rule, const List *actions, const Step *step)
{
	CmdType		event = rule->ev_type - '0';
	Oid			owner = relation_owner(rule->ev_class);
	ListCell   *cell;

	if (!OidIsValid(owner) || !has_privilege(owner, step))
		return steps;
	foreach(cell, actions)
	{
		if (event == CMD_SELECT ? view_passes_on(rule->ev_class, lfirst(cell), step->relid) : query_performs(lfirst(cell), step))
			return add_step(steps, rule->ev_class, event == CMD_SELECT ? step->command : event, step);
	}
	return steps;
}

static List *
add_rule(List *steps, Oid rule, const Step *step)
{
	Relation	catalog = table_open(RewriteRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_rewrite_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(rule));
	scan = systable_beginscan(catalog, RewriteOidIndexId, true, NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool		isnull;
		Datum		actions = heap_getattr(tuple, Anum_pg_rewrite_ev_action, RelationGetDescr(catalog), &isnull);

		steps = add_rule_event(steps, (Form_pg_rewrite) GETSTRUCT(tuple), stringToNode(TextDatumGetCString(actions)), step);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return steps;
}

/* Add all that leads directly to a step. */
static List *
add_causes(List *steps, const Step *step)
{
	List	   *dependents = dependents_of(RelationRelationId, step->relid);
	List	   *rules = NIL;
	ListCell   *cell;

	if (step->command == CMD_INSERT && get_rel_relispartition(step->relid))
	{
		List	   *ancestors = get_partition_ancestors(step->relid);

		if (ancestors != NIL)
			steps = add_step(steps, linitial_oid(ancestors), CMD_INSERT, step);
	}

	foreach(cell, dependents)
	{
		const FormData_pg_depend *row = lfirst(cell);

		if (row->classid == RewriteRelationId)
			rules = list_append_unique_oid(rules, row->objid);
	}
	foreach(cell, rules)
		steps = add_rule(steps, lfirst_oid(cell), step);
	return steps;
}

List *
insert_path(Oid role, Oid relid)
{
	List	   *steps = add_step(NIL, relid, CMD_INSERT, NULL);
	List	   *path = NIL;

	for (int i = 0; i < list_length(steps) && path == NIL; i++)
	{
		const Step *step = list_nth(steps, i);

		CHECK_FOR_INTERRUPTS();
		if (!has_privilege(role, step))
			steps = add_causes(steps, step);
		else
			for (; step != NULL; step = step->next)
				path = lappend_oid(path, step->relid);
	}
	return path;
}
