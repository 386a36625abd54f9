/*-------------------------------------------------------------------------
 *
 * follow_map.c
 *	  Which tables follow which tags, as this backend last saw it.
 *
 * No index leads from a tag to its triggers, so a backend reads them all at its
 * first draw.  After that it looks at each table whose relation cache entry is
 * invalidated, so following N tables with a draw after each takes linear time.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "key/private.h"
#include "runtime/runtime.h"

typedef struct FollowedTable
{
	Oid			relid;			/* hash key */
	List	   *followers;
} FollowedTable;

typedef struct FollowedTag
{
	uint32		hash;			/* hash key */
	List	   *followers;
} FollowedTag;

static MemoryContext map_context;
static HTAB *by_table;
static HTAB *by_tag;
static int	followers_missing_rows;

static bool map_is_complete;	/* no error interrupted the last refresh */
static bool all_changed;
static uint64 changes_seen;

static void
note_subscription_change(Datum arg, int cache_id, uint32 hash)
{
	all_changed = true;
}

/* A change of a domain's default invalidates none of its tables. */
static void
note_type_change(Datum arg, int cache_id, uint32 hash)
{
	if (!map_is_complete || hash_get_num_entries(by_table) > 0)
		cache_version++;
}

static uint32
hash_tag(const char *tag)
{
	return string_hash(tag, strlen(tag) + 1);
}

static HTAB *
create_table(const char *name, Size entry_size)
{
	HASHCTL		control = {.keysize = sizeof(uint32), .entrysize = entry_size, .hcxt = map_context};

	return hash_create(name, 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* A snowflake column has no Follower, but its table is watched too. */
static void
add_trigger(const FollowTrigger *trigger)
{
	bool		misses_rows = trigger->enabled == TRIGGER_FIRES_ON_ORIGIN && relation_is_subscribed(trigger->relid);
	bool		found;
	FollowedTable *table = hash_search(by_table, &trigger->relid, HASH_ENTER, &found);
	MemoryContext caller_context;
	Follower   *follower;
	FollowedTag *tag;

	if (!found)
		table->followers = NIL;
	if (trigger->tag == NULL)
		return;

	/* The end of a subscription changes the stamp, for one last sync. */
	caller_context = MemoryContextSwitchTo(map_context);
	follower = palloc(sizeof(Follower));
	*follower = (Follower) {
		.relid = trigger->relid,
		.trigger = trigger->oid,
		.tag_hash = hash_tag(trigger->tag),
		.stamp = trigger->stamp + misses_rows,
		.xmin = trigger->xmin,
		.fires_always = trigger->enabled == TRIGGER_FIRES_ALWAYS,
		.misses_rows = misses_rows,
	};
	tag = hash_search(by_tag, &follower->tag_hash, HASH_ENTER, &found);
	tag->followers = lappend(found ? tag->followers : NIL, follower);
	table->followers = lappend(table->followers, follower);
	followers_missing_rows += misses_rows;
	MemoryContextSwitchTo(caller_context);
}

static void
add_triggers(const List *triggers)
{
	ListCell   *cell;

	foreach(cell, triggers)
		add_trigger(lfirst(cell));
}

static void
remove_table(FollowedTable *table)
{
	ListCell   *cell;

	foreach(cell, table->followers)
	{
		Follower   *follower = lfirst(cell);
		FollowedTag *tag = hash_search(by_tag, &follower->tag_hash, HASH_FIND, NULL);

		followers_missing_rows -= follower->misses_rows;
		if ((tag->followers = list_delete_ptr(tag->followers, follower)) == NIL)
			hash_search(by_tag, &follower->tag_hash, HASH_REMOVE, NULL);
	}
	list_free_deep(table->followers);
	hash_search(by_table, &table->relid, HASH_REMOVE, NULL);
}

static void
build_map(void)
{
	all_changed = false;
	followers_missing_rows = 0;

	MemoryContextReset(map_context);
	by_table = create_table("leaf followed tables", sizeof(FollowedTable));
	by_tag = create_table("leaf followed tags", sizeof(FollowedTag));
	add_triggers(follow_triggers(InvalidOid));
	cache_version++;
}

/* Even with the same triggers, its columns or its owner may have changed. */
static void
read_table_again(Oid relid)
{
	FollowedTable *table = hash_search(by_table, &relid, HASH_FIND, NULL);
	List	   *triggers = follow_triggers(relid);

	if (table != NULL || triggers != NIL)
		cache_version++;
	if (table != NULL)
		remove_table(table);
	add_triggers(triggers);
}

static pg_noinline void
update_map(void)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "leaf trigger scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	List	   *relids;
	ListCell   *cell;

	if (map_context == NULL)
	{
		map_context = AllocSetContextCreate(TopMemoryContext, "leaf follow map", ALLOCSET_SMALL_SIZES);
		CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, note_subscription_change, 0);
		CacheRegisterSyscacheCallback(TYPEOID, note_type_change, 0);
	}

	all_changed |= !relations_changed_since(&changes_seen, &relids) || !map_is_complete;
	map_is_complete = false;
	if (all_changed)
		build_map();
	else
	{
		foreach(cell, relids)
			read_table_again(lfirst_oid(cell));
	}
	map_is_complete = true;

	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
}

void
follow_map_refresh(void)
{
	static TimestampTz last_statement;

	if (unlikely(!map_is_complete || all_changed || changes_seen != relation_changes))
		update_map();
	if (unlikely(followers_missing_rows > 0) && last_statement != GetCurrentStatementStartTimestamp())
	{
		last_statement = GetCurrentStatementStartTimestamp();
		cache_version++;
	}
}

const List *
follow_map_find(const char *tag)
{
	uint32		hash = hash_tag(tag);
	const FollowedTag *found;

	follow_map_refresh();
	found = hash_search(by_tag, &hash, HASH_FIND, NULL);
	return found != NULL ? found->followers : NIL;
}
