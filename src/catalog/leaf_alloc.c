/*-------------------------------------------------------------------------
 *
 * leaf_alloc.c
 *	  Reading, locking and advancing the rows of leaf_alloc.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/multixact.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "catalog/leaf_alloc.h"
#include "runtime/clock.h"
#include "runtime/guc.h"

typedef bool (*XidTest) (TransactionId xid);

/* Copy the header of the row at hand, as it is at this moment. */
static void
read_header(const Table *table, HeapTupleHeader header)
{
	const BufferHeapTupleTableSlot *slot = (const BufferHeapTupleTableSlot *) table->row;

	LockBuffer(slot->buffer, BUFFER_LOCK_SHARE);
	memcpy(header, slot->base.tuple->t_data, SizeofHeapTupleHeader);
	LockBuffer(slot->buffer, BUFFER_LOCK_UNLOCK);
}

/*
 * A transaction that passes the test and has changed the row, or locked it
 * against an update.  A foreign key's FOR KEY SHARE is no such lock.
 */
static TransactionId
find_locker(HeapTupleHeader header, XidTest test)
{
	TransactionId xmax = HeapTupleHeaderGetRawXmax(header);
	TransactionId locker = InvalidTransactionId;
	MultiXactMember *members;
	int			count;

	if ((header->t_infomask & HEAP_XMAX_INVALID) || HEAP_XMAX_IS_KEYSHR_LOCKED(header->t_infomask))
		return InvalidTransactionId;
	if (!(header->t_infomask & HEAP_XMAX_IS_MULTI))
		return test(xmax) ? xmax : InvalidTransactionId;

	count = GetMultiXactIdMembers(xmax, &members, HEAP_LOCKED_UPGRADED(header->t_infomask),
								  HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask));
	for (int i = 0; i < count; i++)
	{
		if (members[i].status != MultiXactStatusForKeyShare && test(members[i].xid))
			locker = members[i].xid;
	}
	if (count > 0)
		pfree(members);
	return locker;
}

static bool
row_is_held(const Table *table)
{
	HeapTupleHeaderData header;

	read_header(table, &header);
	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(&header)) ||
		TransactionIdIsValid(find_locker(&header, TransactionIdIsCurrentTransactionId));
}

/* SHARE is the weakest lock, on the table or an index, that stops a write. */
static bool
table_is_held(const Table *table)
{
	bool		held = CheckRelationLockedByMe(table->relation, ShareLock, true);
	List	   *indexes = RelationGetIndexList(table->relation);
	ListCell   *cell;

	foreach(cell, indexes)
	{
		Relation	index = index_open(lfirst_oid(cell), AccessShareLock);

		held |= CheckRelationLockedByMe(index, ShareLock, true);
		index_close(index, AccessShareLock);
	}
	list_free(indexes);
	return held;
}

/* Look at the latest version of a tag's row.  max_id is 0 if it is missing. */
RowState
alloc_inspect(const char *tag, int64 *max_id)
{
	Oid			relid = extension_relid("leaf_alloc", true);
	RowState	state = ROW_MISSING;
	Table		table;

	*max_id = 0;
	if (!OidIsValid(relid))
		return ROW_MISSING;

	table_begin(&table, relid, AccessShareLock, NULL);
	if (lookup_tag(&table, tag))
	{
		*max_id = DatumGetInt64(row_get(table.row, Anum_leaf_alloc_max_id));
		state = row_is_held(&table) || table_is_held(&table) ? ROW_HELD : ROW_SHARED;
	}
	table_end(&table, AccessShareLock);
	return state;
}

/*
 * Open leaf_alloc and lock a tag's row; an error if there is none.  Given a
 * blocker, do not wait, but describe the obstacle there and return false.  On
 * success the caller must call table_end().
 */
bool
alloc_lock(Table *table, const char *tag, Blocker *blocker)
{
	if (!table_begin(table, extension_relid("leaf_alloc", false), RowExclusiveLock, blocker))
		return false;

	for (;;)
	{
		ItemPointerData tid;
		TM_FailureData failure;
		TM_Result	result;

		if (!lookup_tag(table, tag))
			report_missing_tag(tag);

		tid = table->row->tts_tid;
		result = table_tuple_lock(table->relation, &tid, table->snapshot, table->row,
								  GetCurrentCommandId(true), LockTupleNoKeyExclusive,
								  blocker ? LockWaitSkip : LockWaitBlock, 0, &failure);
		if (result == TM_Ok)
			return true;
		if (blocker != NULL && result == TM_WouldBlock)
		{
			HeapTupleHeaderData header;

			read_header(table, &header);
			*blocker = (Blocker) {.xid = find_locker(&header, TransactionIdIsInProgress)};
			table_end(table, NoLock);
			return false;
		}
		if (result != TM_Updated && result != TM_Deleted)
			elog(ERROR, "unexpected result %d from locking tag \"%s\"", result, tag);

		CHECK_FOR_INTERRUPTS();
		table_refresh_snapshot(table);
	}
}

/* Update the row that alloc_lock() has locked. */
void
alloc_set_max_id(Table *table, int64 max_id)
{
	TupleTableSlot *draft = table_draft_row(table, true);

	row_set(draft, Anum_leaf_alloc_max_id, Int64GetDatum(max_id));
	row_set(draft, Anum_leaf_alloc_update_time, TimestampTzGetDatum(GetCurrentTimestamp()));
	table_store_row(table, draft, true);
}

/*
 * A row below the floor would give IDs that the asker has had.  Skipping to
 * the floor would save this asker alone, and hide the danger from the rest.
 */
static void
check_floor(const char *tag, int64 max_id, int64 floor)
{
	if (max_id < floor)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("tag \"%s\" is behind IDs that this node has already used", tag),
				errdetail("Its max_id is %lld, but the node has reserved IDs below %lld.",
						  (long long) max_id, (long long) floor),
				errhint("Run leaf_advance_tag(%s, %lld) in the database that holds the tags, with a higher value if any other node is further ahead.",
						quote_literal_cstr(tag), (long long) floor));
}

/* Take a range from the row that alloc_lock() has locked. */
Reservation
alloc_reserve(Table *table, const char *tag, const RangeRequest *ask, Stripe stripe)
{
	int64		max_id = DatumGetInt64(row_get(table->row, Anum_leaf_alloc_max_id));
	int64		count = ask->wanted;
	Reservation reservation;

	check_floor(tag, max_id, ask->floor);

	if (!ask->is_block)
		count = segment_size(ask->wanted, ask->previous,
							 DatumGetInt32(row_get(table->row, Anum_leaf_alloc_step)),
							 DatumGetInt32(row_get(table->row, Anum_leaf_alloc_max_step)));
	reservation.range = range_from(max_id, count, stripe);
	reservation.cache = DatumGetInt32(row_get(table->row, Anum_leaf_alloc_cache));

	if (range_count(reservation.range, stripe) < (ask->is_block ? count : 1))
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("tag \"%s\" is exhausted", tag),
				errdetail("IDs left before the end of bigint: %lld.",
						  (long long) range_count(reservation.range, stripe)));

	alloc_set_max_id(table, reservation.range.end);
	return reservation;
}

/* Any wish for a segment is harmless, as the row limits its size. */
void
range_request_check(const RangeRequest *ask)
{
	if (ask->is_block && ask->wanted <= 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("count must be greater than zero"));
}

/* Make a request ask for the segment that follows a history. */
void
range_request_segment(RangeRequest *ask, const Growth *growth)
{
	ask->wanted = growth_wanted(growth, wall_clock_ms(), leaf_segment_duration * INT64CONST(1000));
	ask->previous = growth->size;
}
