/*-------------------------------------------------------------------------
 *
 * follow_sync.c
 *	  Catching up with rows that a following trigger did not see.
 *
 * Fixtures and restores disable a table's triggers, load it and enable them, or
 * create them after the rows.  Each leaves a new version of the trigger's row in
 * pg_trigger.  A tag's buffer has a mark of those versions, and a backend that
 * finds another mark, or none, reads the columns before it draws.
 *
 * Without an index that takes a scan, which must not follow every restart or every
 * new partition.  So a table is scanned only on one of two signs: its trigger is no
 * longer ENABLE ALWAYS, which ENABLE TRIGGER ALL does not restore; or the trigger
 * is newer than the mark or, in a new buffer, than the tag's row.
 *
 * A column that has left the tag is passed over.  The mark says so, since a rollback
 * or a later command can bring it back with its trigger unchanged.
 *
 * Logical replication fires no trigger that has lost its ALWAYS.  While a
 * subscription writes to such a table, every statement that draws syncs first.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "cluster/cluster.h"
#include "key/private.h"
#include "schema/schema.h"
#include "segment/segment.h"

/* The worker reads a table of this size rather than leave a gap. */
#define SMALL_TABLE_BLOCKS 16

#define MAX_SYNC_ATTEMPTS 2

/* A sync in this transaction could be undone, or has passed over a table. */
static bool sync_must_repeat;

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (sync_must_repeat)
		cache_version++;
	sync_must_repeat = false;
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent, void *arg)
{
	if (sync_must_repeat && event == SUBXACT_EVENT_ABORT_SUB)
		cache_version++;
}

/* Most backends never sync, and their commits need not call us. */
static void
watch_transactions(void)
{
	static bool callbacks_registered;

	if (callbacks_registered)
		return;
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
	callbacks_registered = true;
}

/* NULL for an idle follower, which has no column that may move the tag */
static const Column *
followed_column(const char *tag, const Follower *follower)
{
	const Column *column = follow_column_of(follower->relid, follower->trigger);

	return column != NULL && draws_from(column, tag) && follow_may_act(column) ? column : NULL;
}

/* That of each follower in turn */
static List *
followed_columns(const char *tag, const List *followers)
{
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, followers)
		columns = lappend(columns, unconstify(Column *, followed_column(tag, lfirst(cell))));
	return columns;
}

/* Returns whether the result will last.  Nothing here refreshes the map. */
static bool
sync_tag(const char *tag, const List *followers, const List *columns, TransactionId trusted, RowState row)
{
	IdSearch	search = {.in_draw = true, .outlives_rollback = row != ROW_HELD, .highest = NO_HIGHEST_ID};
	ListCell   *cell;
	ListCell   *column;

	forboth(cell, followers, column, columns)
	{
		const Follower *follower = lfirst(cell);

		search.only_if_cheap = follower->fires_always && TransactionIdPrecedesOrEquals(follower->xmin, trusted);
		if (lfirst(column) != NULL)
			scan_column(&search, lfirst(column));
	}
	search_end(&search);
	tag_skip_past(tag, search.highest);
	return row != ROW_HELD && !search.is_incomplete && !search.is_provisional;
}

static uint32
stamp_of(const List *followers)
{
	uint32		stamp = 0;
	ListCell   *cell;

	foreach(cell, followers)
		stamp += ((const Follower *) lfirst(cell))->stamp;
	return stamp;
}

static List *
idle_followers(const List *followers, const List *columns)
{
	List	   *idle = NIL;
	ListCell   *cell;
	ListCell   *column;

	forboth(cell, followers, column, columns)
	{
		if (lfirst(column) == NULL)
			idle = lappend(idle, lfirst(cell));
	}
	return idle;
}

static bool
any_is_newer(const List *followers, TransactionId xid)
{
	ListCell   *cell;

	foreach(cell, followers)
	{
		if (TransactionIdFollows(((const Follower *) lfirst(cell))->xmin, xid))
			return true;
	}
	return false;
}

static bool
any_misses_rows(const List *followers)
{
	ListCell   *cell;

	foreach(cell, followers)
	{
		if (((const Follower *) lfirst(cell))->misses_rows)
			return true;
	}
	return false;
}

static bool
same_columns(const List *before, const List *after)
{
	ListCell   *cell_before;
	ListCell   *cell_after;

	forboth(cell_before, before, cell_after, after)
	{
		const Column *a = lfirst(cell_before);
		const Column *b = lfirst(cell_after);

		if (a == NULL || b == NULL ? a != b : a->relid != b->relid || a->attnum != b->attnum)
			return false;
	}
	return true;
}

/* False if the followers or their columns changed meanwhile, as while we waited. */
static bool
try_sync_if_due(const char *tag)
{
	const List *followers = follow_map_find(tag);
	uint64		version = cache_version;
	uint32		stamp = stamp_of(followers);
	const List *columns;
	const List *idle;
	SyncMark	mark;
	SyncMark	new_mark;
	TransactionId trusted;
	RowState	row;
	int64		max_id;
	bool		will_last;

	if (followers == NIL || RecoveryInProgress())
		return true;
	mark = sync_mark_read(tag);
	if (mark.stamp == stamp && !any_misses_rows(followers))
		return true;

	watch_transactions();
	columns = followed_columns(tag, followers);
	idle = idle_followers(followers, columns);
	new_mark.stamp = stamp + stamp_of(idle);
	if (mark.stamp == new_mark.stamp && !any_misses_rows(followers))
		return true;
	if ((row = alloc_inspect(tag, &max_id)) == ROW_MISSING && !cluster_has_allocator())
		return true;

	trusted = sync_trusted_through(tag, mark);
	new_mark.through = TransactionXmin;
	TransactionIdRetreat(new_mark.through);

	/* A column that this transaction may have set aside still needs its scan. */
	if (any_is_newer(idle, trusted) && TransactionIdIsValid(GetTopTransactionIdIfAny()))
		new_mark.through = TransactionIdOlder(new_mark.through, trusted);

	will_last = sync_tag(tag, followers, columns, trusted, row);

	/* A change that we learned of meanwhile may be older than our snapshot. */
	followers = follow_map_find(tag);
	if (version != cache_version && (stamp_of(followers) != stamp || !same_columns(columns, followed_columns(tag, followers))))
		return false;

	if (will_last)
		sync_mark_write(tag, new_mark);
	else
		sync_must_repeat = true;
	return true;
}

/* Changes may come faster than a table is scanned, so a draw cannot outwait them. */
static void
sync_if_due(const char *tag)
{
	for (int attempt = 0; attempt < MAX_SYNC_ATTEMPTS; attempt++)
	{
		if (try_sync_if_due(tag))
			return;
	}
	sync_must_repeat = true;
}

/* A mark that counts the idle followers already asks for a sync when one returns. */
void
follow_note_idle(const char *tag)
{
	const List *followers = follow_map_find(tag);
	const List *idle = idle_followers(followers, followed_columns(tag, followers));

	if (sync_mark_read(tag).stamp != stamp_of(followers) + stamp_of(idle))
		sync_mark_void(tag);
}

/* A write of the tag's row could hide that a sync is due. */
void
follow_skip_past(const char *tag, int64 id)
{
	if (tag_try_skip_past(tag, id))
		return;
	sync_if_due(tag);
	tag_skip_past(tag, id);
}

/* A tag's followers, or NIL if its buffer has caught up with them */
static const List *
unsynced_followers(const char *tag)
{
	const List *followers = follow_map_find(tag);

	return followers != NIL && sync_mark_read(tag).stamp != stamp_of(followers) ? followers : NIL;
}

/* A new buffer would know of these rows only by the age of the tag's row. */
static void
search_newer(IdSearch *search, const char *tag, const List *followers, TransactionId trusted)
{
	ListCell   *cell;

	foreach(cell, followers)
	{
		const Follower *follower = lfirst(cell);
		const Column *column;

		if (follower->fires_always && TransactionIdFollows(follower->xmin, trusted) &&
			(column = followed_column(tag, follower)) != NULL)
			scan_column(search, column);
	}
	search_end(search);
}

static int64
highest_unsynced(const char *tag)
{
	IdSearch	search = {.only_if_cheap = true, .cheap_blocks = SMALL_TABLE_BLOCKS, .highest = NO_HIGHEST_ID};
	const List *followers = unsynced_followers(tag);

	if (followers != NIL)
		search_newer(&search, tag, followers, sync_trusted_through(tag, sync_mark_read(tag)));
	return search.lacks_index || search.is_incomplete ? PG_INT64_MAX : search.highest;
}

/* Unlike the worker, an editor cannot leave the row alone, but has time to scan. */
static int64
highest_hidden_by_edit(const char *tag)
{
	IdSearch	search = {.in_draw = true, .highest = NO_HIGHEST_ID};
	const List *followers;

	/* A trigger may have come while we waited for the row. */
	AcceptInvalidationMessages();
	if ((followers = unsynced_followers(tag)) != NIL)
		search_newer(&search, tag, followers, last_writer_of_tag(tag));
	return search.highest;
}

/*
 * A draw that is waiting for the row, or has checked the tag before, would not
 * sync.  So the editor does what is cheap, and has the others check again.
 */
static int64
highest_before_start(const char *tag)
{
	IdSearch	search = {.in_draw = true, .only_if_cheap = true, .highest = NO_HIGHEST_ID};
	const List *columns = followed_columns(tag, follow_map_find(tag));
	ListCell   *cell;

	if (columns != NIL)
		CacheInvalidateRelcacheByRelid(extension_relid("leaf_alloc", false));
	foreach(cell, columns)
	{
		if (lfirst(cell) != NULL)
			scan_column(&search, lfirst(cell));
	}
	search_end(&search);
	return search.highest;
}

void
follow_install_hook(void)
{
	draw_hooks = (DrawHooks) {
		.notice_changes = follow_map_refresh,
		.before_draw = sync_if_due,
		.highest_unsynced = highest_unsynced,
		.highest_hidden_by_edit = highest_hidden_by_edit,
		.highest_before_start = highest_before_start,
	};
}
