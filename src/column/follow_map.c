/*-------------------------------------------------------------------------
 *
 * follow_map.c
 *	  Which tables follow which tags, as this backend last saw it.
 *
 * No index leads from a tag to its triggers, so a backend reads them all at its
 * first draw.  After that it looks at each table whose relation cache entry is
 * invalidated, and reads all again only if that table's triggers have changed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "utils/catcache.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "column/follow_catalog.h"
#include "column/follow_map.h"
#include "runtime/guc.h"

/* With more changes than this between two refreshes, we start afresh. */
#define MAX_CHANGED_TABLES 64

typedef struct FollowedTable
{
	Oid			relid;			/* hash key */
	uint64		stamp;			/* sum of its triggers' */
} FollowedTable;

static MemoryContext map_context;
static HTAB *by_table;
static HTAB *by_tag;
static bool any_miss_rows;

static bool map_is_complete;	/* no error interrupted the last refresh */
static bool all_changed;
static Oid	changed_tables[MAX_CHANGED_TABLES];
static int	changed_count;

static void
note_table_change(Datum arg, Oid relid)
{
	if (!OidIsValid(relid) || changed_count == MAX_CHANGED_TABLES)
		all_changed = true;
	else
		changed_tables[changed_count++] = relid;
}

static void
note_subscription_change(Datum arg, int cache_id, uint32 hash)
{
	all_changed = true;
}

static bool
is_subscribed(Oid relid)
{
	CatCList   *rows = SearchSysCacheList1(SUBSCRIPTIONRELMAP, ObjectIdGetDatum(relid));
	bool		found = rows->n_members > 0;

	ReleaseSysCacheList(rows);
	return found;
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

static void
add_follower(const FollowTrigger *trigger)
{
	uint32		hash = hash_tag(trigger->tag);
	bool		found;
	TagFollowers *followers = hash_search(by_tag, &hash, HASH_ENTER, &found);
	MemoryContext caller_context;

	if (!found)
		*followers = (TagFollowers) {.tag_hash = hash, .all_always = true};
	followers->stamp += trigger->stamp;
	followers->all_always &= trigger->enabled == TRIGGER_FIRES_ALWAYS;
	if (TransactionIdFollows(trigger->xmin, followers->newest_xmin))
		followers->newest_xmin = trigger->xmin;

	/* The end of the subscription changes the stamp, for one last sync. */
	if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN && is_subscribed(trigger->relid))
	{
		followers->stamp++;
		followers->miss_rows = any_miss_rows = true;
	}

	caller_context = MemoryContextSwitchTo(map_context);
	followers->relids = lappend_oid(followers->relids, trigger->relid);
	MemoryContextSwitchTo(caller_context);
}

static void
build_map(void)
{
	List	   *triggers;
	ListCell   *cell;

	all_changed = any_miss_rows = false;
	changed_count = 0;
	triggers = follow_triggers(InvalidOid);

	MemoryContextReset(map_context);
	by_table = create_table("leaf followed tables", sizeof(FollowedTable));
	by_tag = create_table("leaf followed tags", sizeof(TagFollowers));
	foreach(cell, triggers)
	{
		const FollowTrigger *trigger = lfirst(cell);
		bool		found;
		FollowedTable *table = hash_search(by_table, &trigger->relid, HASH_ENTER, &found);

		table->stamp = (found ? table->stamp : 0) + trigger->stamp;
		if (trigger->tag != NULL)
			add_follower(trigger);
	}
	settings_version++;
}

/* Does the map still have a table's triggers as they are? */
static bool
recheck_table(Oid relid)
{
	const FollowedTable *table = hash_search(by_table, &relid, HASH_FIND, NULL);
	List	   *triggers = follow_triggers(relid);
	uint64		stamp = 0;
	ListCell   *cell;

	if (table == NULL)
		return triggers == NIL;

	/* Its columns or its owner may have changed. */
	settings_version++;
	foreach(cell, triggers)
		stamp += ((const FollowTrigger *) lfirst(cell))->stamp;
	return stamp == table->stamp;
}

static pg_noinline void
update_map(void)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "leaf trigger scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	bool		is_current = map_is_complete;

	if (map_context == NULL)
	{
		map_context = AllocSetContextCreate(TopMemoryContext, "leaf follow map", ALLOCSET_SMALL_SIZES);
		CacheRegisterRelcacheCallback(note_table_change, 0);
		CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, note_subscription_change, 0);
	}

	map_is_complete = false;
	while (is_current && !all_changed && changed_count > 0)
		is_current = recheck_table(changed_tables[--changed_count]);
	if (!is_current || all_changed)
		build_map();
	map_is_complete = true;

	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
}

void
follow_map_refresh(void)
{
	static TimestampTz last_statement;

	if (unlikely(!map_is_complete || all_changed || changed_count > 0))
		update_map();
	if (unlikely(any_miss_rows) && last_statement != GetCurrentStatementStartTimestamp())
	{
		last_statement = GetCurrentStatementStartTimestamp();
		settings_version++;
	}
}

const TagFollowers *
follow_map_find(const char *tag)
{
	uint32		hash = hash_tag(tag);

	follow_map_refresh();
	return hash_search(by_tag, &hash, HASH_FIND, NULL);
}
