/*-------------------------------------------------------------------------
 *
 * follow_sync.c
 *	  Catching up with rows that a following trigger did not see.
 *
 * Fixtures and restores disable a table's triggers, load it and enable them, or
 * create them after the rows.  Each leaves a new version of the trigger's row in
 * pg_trigger.  A tag's buffer has a stamp of those versions, and a backend that
 * finds another stamp reads the columns before it draws.
 *
 * A new buffer has no stamp, and reading every column after each restart would be
 * a waste.  Two signs then tell that a sync is due: a trigger is no longer ENABLE
 * ALWAYS, which ENABLE TRIGGER ALL does not restore, or it is newer than the
 * tag's row.
 *
 * Logical replication fires no trigger that has lost its ALWAYS.  While a
 * subscription writes to such a table, every statement that draws syncs first.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "access/xlog.h"

#include "column/follow.h"
#include "column/follow_catalog.h"
#include "column/follow_map.h"
#include "column/follow_scan.h"
#include "segment/buffer_table.h"
#include "segment/nextid.h"
#include "segment/tag.h"

#define NO_STAMP 0

/* A sync in this transaction wrote the tag's row itself. */
static bool sync_can_roll_back;

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (sync_can_roll_back)
		settings_version++;
	sync_can_roll_back = false;
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent, void *arg)
{
	if (sync_can_roll_back && event == SUBXACT_EVENT_ABORT_SUB)
		settings_version++;
}

static uint64
read_stamp(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	uint64		stamp;

	if (buffer == NULL)
		return NO_STAMP;
	stamp = buffer->follow_stamp;
	buffer_unlock(buffer);
	return stamp;
}

static void
write_stamp(const char *tag, uint64 stamp)
{
	TagBuffer  *buffer = buffer_find(tag);

	if (buffer == NULL)
		return;
	buffer->follow_stamp = stamp;
	buffer_unlock(buffer);
}

/* Has a later transaction than this one written the tag's row? */
static bool
tag_written_after(const char *tag, TransactionId xid)
{
	Table		table;
	bool		later = false;

	alloc_begin(&table, AccessShareLock, NULL);
	if (lookup_tag(&table, tag))
		later = TransactionIdFollowsOrEquals(HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(table.row, false, NULL)->t_data), xid);
	table_end(&table, AccessShareLock);
	return later;
}

static int64
highest_followed(const char *tag, List *relids)
{
	int64		highest = NO_HIGHEST_ID;
	ListCell   *relid;
	ListCell   *cell;

	foreach(relid, relids)
	{
		List	   *triggers = follow_triggers(lfirst_oid(relid));

		foreach(cell, triggers)
		{
			const Column *column = follow_trigger_column(lfirst(cell));
			int64		stored;

			if (column == NULL || !draws_from(column, tag) || !follow_may_act(column))
				continue;
			stored = scan_highest(column);
			highest = Max(highest, stored);
		}
	}
	return highest;
}

static void
sync_tag(const char *tag, const TagFollowers *followers, bool had_stamp)
{
	int64		max_id;
	RowState	state = alloc_inspect(tag, &max_id);

	if (state == ROW_MISSING && !settings_have_allocator())
		return;

	if (had_stamp || !followers->all_always || !tag_written_after(tag, followers->newest_xmin))
	{
		int64		highest = highest_followed(tag, followers->relids);

		if (highest != NO_HIGHEST_ID)
			tag_skip_past(tag, highest);
	}

	if (state == ROW_HELD)
		sync_can_roll_back = true;
	else
		write_stamp(tag, followers->stamp);
}

static void
sync_if_due(const char *tag)
{
	const TagFollowers *found = follow_map_find(tag);
	TagFollowers followers;
	uint64		stamp;

	if (found == NULL || RecoveryInProgress())
		return;

	followers = *found;
	stamp = read_stamp(tag);
	if (stamp != followers.stamp || followers.miss_rows)
	{
		followers.relids = list_copy(followers.relids);
		sync_tag(tag, &followers, stamp != NO_STAMP);
	}
}

void
follow_install_hook(void)
{
	draw_hooks = (DrawHooks) {.notice_changes = follow_map_refresh, .before_draw = sync_if_due};
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}
