/*-------------------------------------------------------------------------
 *
 * subscriber.c
 *	  Merging replicated rows of leaf_alloc while its triggers do not fire.
 *
 * pg_restore --disable-triggers leaves our triggers as ordinary ones, which
 * logical replication skips.  A CHECK constraint is then the only code of ours
 * that runs.  It restores the triggers for the changes to come, and does their
 * work for the row that is on its way.  It cannot alter that row, so it deletes
 * the one in its place, and has the greater max_id put back before the commit.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "utils/rel.h"

#include "catalog/merge.h"
#include "catalog/tag_acl.h"
#include "segment/buffer_table.h"
#include "segment/xact.h"

PG_FUNCTION_INFO_V1(leaf_alloc_replicated);
PG_FUNCTION_INFO_V1(leaf_alloc_replicated_support);

static bool
is_replicating(void)
{
	return SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA && applying_replicated_change();
}

/* The max_id of the row that has the tag, or 0.  An update has locked that row by now. */
static int64
make_room(Table *table, const char *tag)
{
	bool		is_update = lookup_tag(table, tag) && row_is_held(table);
	int64		max_id;

	if (row_lock(table, tag, NULL) != ROW_LOCKED)
		return 0;
	max_id = alloc_read_row(table->row).max_id;
	buffer_table_discard(tag);
	if (!is_update)
		table_delete_row(table);
	return max_id;
}

/* A row that is being renamed can be told only by its lock. */
static int64
max_id_of_locked_row(Table *table)
{
	TableScanDesc scan = table_beginscan(table->relation, table->snapshot, 0, NULL);
	int64		max_id = 0;

	while (max_id == 0 && table_scan_getnextslot(scan, ForwardScanDirection, table->row))
	{
		if (row_is_held(table))
			max_id = alloc_read_row(table->row).max_id;
	}
	table_endscan(scan);
	return max_id;
}

static void
stand_in_for_triggers(Table *table, const char *tag, int64 max_id)
{
	int64		locked = 0;
	int64		replaced;

	if (!alloc_triggers_always_fire(table))
	{
		locked = max_id_of_locked_row(table);
		alloc_restore_triggers(table, NULL);
	}

	/*
	 * Triggers that were restored after the statement began do not fire
	 * either.
	 */
	replaced = make_room(table, tag);
	if (Max(locked, replaced) > max_id)
		private_raise_at_commit(tag, Max(locked, replaced));
}

Datum
leaf_alloc_replicated(PG_FUNCTION_ARGS)
{
	Table		table;

	/* Anyone can call this, even from a trigger that replication fires. */
	if (!is_replicating() || !role_administers_tags(GetUserId()))
		PG_RETURN_BOOL(true);

	/*
	 * Unless our caller has the table open too, it is writing to a copy made
	 * with LIKE.
	 */
	alloc_begin(&table, RowExclusiveLock, NULL);
	if (table.relation->rd_refcnt > 1)
		stand_in_for_triggers(&table, tag_from_datum(PG_GETARG_DATUM(0)), PG_GETARG_INT64(1));
	table_end(&table, NoLock);
	PG_RETURN_BOOL(true);
}

/* Other writers are spared the call, and the need of a right to make it. */
Datum
leaf_alloc_replicated_support(PG_FUNCTION_ARGS)
{
	const Node *request = (const Node *) PG_GETARG_POINTER(0);

	PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) && !is_replicating() ? makeBoolConst(true, false) : NULL);
}
