/*-------------------------------------------------------------------------
 *
 * subscription.c
 *	  What the tables draw from that this database's subscriptions write.
 *
 * Their publishers most likely draw from the same.  Only enabled subscriptions
 * count, so disabling them is all that it takes for a subscriber to take over.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_depend.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "cluster/private.h"
#include "schema/schema.h"

typedef struct DrawingFunction
{
	const char *name;
	DrawSource	source;
} DrawingFunction;

typedef struct SubscribedDraw
{
	Oid			relid;
	const DrawingFunction *function;
	const char *tag;
} SubscribedDraw;

static const DrawingFunction functions[] = {
	{"leaf_next_id", FROM_TAG},
	{"leaf_next_key", FROM_TAG},
	{"leaf_next_scoped_id", FROM_SCOPE},
	{"leaf_assign_id", FROM_SCOPE},
	{"leaf_next_number", FROM_COUNTER},
	{"leaf_assign_number", FROM_COUNTER},
	{"snowflake_next_id", FROM_CLOCK},
};

static MemoryContext context;
static bool is_known;
static uint64 changes;
static List *tables;			/* their whole partition trees */
static List *types;				/* of their columns, as hashes in the TYPEOID
								 * cache */
static List *draws;

static void
forget_subscriptions(Datum arg, int cache_id, uint32 hash)
{
	is_known = false;
	changes++;
	cache_version++;
}

/* A change while we read counts, whichever table it is of. */
static void
note_relation_change(Oid relid)
{
	if (tables != NIL && (!is_known || !OidIsValid(relid) || list_member_oid(tables, relid)))
		forget_subscriptions(0, 0, 0);
}

/* A change of a domain's default invalidates none of its tables. */
static void
note_type_change(Datum arg, int cache_id, uint32 hash)
{
	if (tables != NIL && (!is_known || hash == 0 || list_member_int(types, (int) hash)))
		forget_subscriptions(0, 0, 0);
}

static List *
enabled_subscriptions(void)
{
	List	   *rows = catalog_rows(SubscriptionRelationId, InvalidOid, 0, NULL);
	List	   *subscriptions = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		Form_pg_subscription row = lfirst(cell);

		if (row->subdbid == MyDatabaseId && row->subenabled)
			subscriptions = lappend_oid(subscriptions, row->oid);
	}
	return subscriptions;
}

static List *
tables_of(const List *subscriptions)
{
	List	   *rows = catalog_rows(SubscriptionRelRelationId, InvalidOid, 0, NULL);
	List	   *roots = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		Form_pg_subscription_rel row = lfirst(cell);

		if (list_member_oid(subscriptions, row->srsubid))
			roots = lappend_oid(roots, partition_root(row->srrelid));
	}

	list_sort(roots, list_oid_cmp);
	list_deduplicate_oid(roots);
	return tables_with_partitions(roots);
}

/* Nothing is recorded as depending on a built-in type. */
static List *
types_in(const List *relids)
{
	List	   *hashes = NIL;
	ListCell   *table;
	ListCell   *cell;

	foreach(table, relids)
	{
		List	   *rows = dependencies_of(RelationRelationId, lfirst_oid(table));

		foreach(cell, rows)
		{
			const FormData_pg_depend *row = lfirst(cell);

			if (row->refclassid == TypeRelationId)
				hashes = list_append_unique_int(hashes, (int) GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(row->refobjid)));
		}
	}
	return hashes;
}

static void
add_draw(const SubscribedDraw *draw)
{
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	SubscribedDraw *copy = palloc(sizeof(SubscribedDraw));

	*copy = (SubscribedDraw) {draw->relid, draw->function, draw->tag != NULL ? pstrdup(draw->tag) : NULL};
	draws = lappend(draws, copy);
	MemoryContextSwitchTo(caller_context);
}

/* A default may make something of an ID, such as an order number. */
static bool
add_calls(Node *node, void *draw_arg)
{
	SubscribedDraw *draw = draw_arg;

	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr))
	{
		const char *name = get_func_name(((FuncExpr *) node)->funcid);

		if (name != NULL && strcmp(name, draw->function->name) == 0 &&
			(draw->tag = tag_in_call((FuncExpr *) node)) != NULL)
			add_draw(draw);
	}
	return expression_tree_walker(node, add_calls, draw_arg);
}

static void
add_draws(const DrawingFunction *function)
{
	List	   *uses = function_uses(function->name);
	ListCell   *cell;

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);
		SubscribedDraw draw = {partition_root(use->column->relid), function, use->tag};

		if (!list_member_oid(tables, draw.relid))
			continue;
		if (function->source == FROM_CLOCK || use->tag != NULL)
			add_draw(&draw);
		else
			add_calls(use->column->expression, &draw);
	}
}

static void
read_subscriptions(void)
{
	List	   *subscriptions = enabled_subscriptions();
	MemoryContext caller_context;
	List	   *relids;
	List	   *hashes;

	tables = types = draws = NIL;
	MemoryContextReset(context);
	if (subscriptions == NIL)
		return;

	relids = tables_of(subscriptions);
	hashes = types_in(relids);
	caller_context = MemoryContextSwitchTo(context);
	tables = list_copy(relids);
	types = list_copy(hashes);
	MemoryContextSwitchTo(caller_context);

	for (size_t i = 0; i < lengthof(functions); i++)
		add_draws(&functions[i]);
}

static void
update_subscriptions(void)
{
	if (unlikely(context == NULL))
	{
		context = AllocSetContextCreate(TopMemoryContext, "leaf subscriptions", ALLOCSET_SMALL_SIZES);
		on_relation_change(note_relation_change);
		CacheRegisterSyscacheCallback(SUBSCRIPTIONOID, forget_subscriptions, 0);
		CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, forget_subscriptions, 0);
		CacheRegisterSyscacheCallback(TYPEOID, note_type_change, 0);
	}

	if (unlikely(!is_known))
	{
		uint64		changes_before = changes;

		read_subscriptions();
		is_known = changes == changes_before;
	}
}

bool
subscriptions_write_tables(void)
{
	update_subscriptions();
	return tables != NIL;
}

/* A scope is a tag. */
static bool
is_same_draw(const SubscribedDraw *draw, DrawSource source, const char *tag)
{
	if (draw->function->source == FROM_SCOPE)
		return source == FROM_TAG && tag_is_scope_of(tag, draw->tag);
	return draw->function->source == source && (source == FROM_CLOCK || strcmp(tag, draw->tag) == 0);
}

/* One such table that draws alike, or InvalidOid */
Oid
subscribed_table_drawing(DrawSource source, const char *tag)
{
	ListCell   *cell;

	update_subscriptions();
	foreach(cell, draws)
	{
		const SubscribedDraw *draw = lfirst(cell);

		if (is_same_draw(draw, source, tag))
			return draw->relid;
	}
	return InvalidOid;
}
