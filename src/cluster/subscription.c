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

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "cluster/private.h"
#include "schema/schema.h"

typedef struct SubscribedDraw
{
	Oid			relid;
	const char *tag;			/* NULL for snowflake IDs */
	bool		is_scoped;
} SubscribedDraw;

static MemoryContext context;
static bool is_known;
static uint64 changes;
static List *tables;			/* the roots of their partition trees */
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

static List *
enabled_subscriptions(void)
{
	Relation	catalog = table_open(SubscriptionRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List	   *subscriptions = NIL;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_subscription row = (Form_pg_subscription) GETSTRUCT(tuple);

		if (row->subdbid == MyDatabaseId && row->subenabled)
			subscriptions = lappend_oid(subscriptions, row->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return subscriptions;
}

static List *
tables_of(const List *subscriptions)
{
	Relation	catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List	   *relids = NIL;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_subscription_rel row = (Form_pg_subscription_rel) GETSTRUCT(tuple);

		if (list_member_oid(subscriptions, row->srsubid))
			relids = lappend_oid(relids, partition_root(row->srrelid));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(relids, list_oid_cmp);
	list_deduplicate_oid(relids);
	return relids;
}

static void
add_draws(const List *uses, bool is_segment, bool is_scoped)
{
	ListCell   *cell;

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);
		Oid			root = partition_root(use->column->relid);
		MemoryContext caller_context;
		SubscribedDraw *draw;

		if ((is_segment && use->tag == NULL) || !list_member_oid(tables, root))
			continue;

		caller_context = MemoryContextSwitchTo(context);
		draw = palloc(sizeof(SubscribedDraw));
		*draw = (SubscribedDraw) {root, is_segment ? pstrdup(use->tag) : NULL, is_scoped};
		draws = lappend(draws, draw);
		MemoryContextSwitchTo(caller_context);
	}
}

static void
read_subscriptions(void)
{
	List	   *subscriptions = enabled_subscriptions();
	MemoryContext caller_context;
	List	   *relids;

	tables = draws = NIL;
	MemoryContextReset(context);
	if (subscriptions == NIL)
		return;

	relids = tables_of(subscriptions);
	caller_context = MemoryContextSwitchTo(context);
	tables = list_copy(relids);
	MemoryContextSwitchTo(caller_context);

	add_draws(list_concat(function_uses("leaf_next_id"), function_uses("leaf_next_key")), true, false);
	add_draws(scoped_id_uses(), true, true);
	add_draws(function_uses("snowflake_next_id"), false, false);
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

static bool
draws_from_tag(const SubscribedDraw *draw, const char *tag)
{
	if (tag == NULL || draw->tag == NULL)
		return tag == draw->tag;
	return draw->is_scoped ? tag_is_scope_of(tag, draw->tag) : strcmp(tag, draw->tag) == 0;
}

/* One such table that draws from a tag, or InvalidOid */
Oid
subscribed_table_drawing(const char *tag)
{
	ListCell   *cell;

	update_subscriptions();
	foreach(cell, draws)
	{
		const SubscribedDraw *draw = lfirst(cell);

		if (draws_from_tag(draw, tag))
			return draw->relid;
	}
	return InvalidOid;
}
