/*-------------------------------------------------------------------------
 *
 * row_lock.c
 *	  Locking a tag's row, and telling who holds it.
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
#include "utils/snapmgr.h"

#include "store/store.h"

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

/* Has this transaction written or locked the row at hand? */
bool
row_is_held(const Table *table)
{
	HeapTupleHeaderData header;

	read_header(table, &header);
	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(&header)) ||
		TransactionIdIsValid(find_locker(&header, TransactionIdIsCurrentTransactionId));
}

/* SHARE is the weakest lock, on the table or an index, that stops a write. */
bool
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

/* Who wrote the row at hand; FrozenTransactionId if that was long ago. */
TransactionId
row_xmin(const Table *table)
{
	HeapTupleHeaderData header;

	read_header(table, &header);
	return HeapTupleHeaderGetXmin(&header);
}

/* The same, but it outlasts freezing, and so is fit only to be compared. */
TransactionId
row_version(const Table *table)
{
	HeapTupleHeaderData header;

	read_header(table, &header);
	return HeapTupleHeaderGetRawXmin(&header);
}

/* Another transaction that is inserting, changing or deleting a tag's row. */
TransactionId
row_writer_in_progress(Table *table, const char *tag)
{
	Snapshot	committed = table->snapshot;
	SnapshotData dirty;
	bool		found;

	InitDirtySnapshot(dirty);
	table->snapshot = &dirty;
	found = lookup_tag(table, tag);
	table->snapshot = committed;

	if (!found)
		return InvalidTransactionId;
	return TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
}

/*
 * Lock the latest version of a tag's row and make it the row at hand.  Given a
 * blocker, do not wait, but describe the obstacle there.
 */
RowLockResult
row_lock(Table *table, const char *tag, Blocker *blocker)
{
	while (lookup_tag(table, tag))
	{
		ItemPointerData tid = table->row->tts_tid;
		TM_FailureData failure;
		TM_Result	result = table_tuple_lock(table->relation, &tid, table->snapshot, table->row,
											  GetCurrentCommandId(true), LockTupleNoKeyExclusive,
											  blocker ? LockWaitSkip : LockWaitBlock, 0, &failure);

		if (result == TM_Ok)
			return ROW_LOCKED;
		if (blocker != NULL && result == TM_WouldBlock)
		{
			HeapTupleHeaderData header;

			read_header(table, &header);
			*blocker = (Blocker) {.xid = find_locker(&header, TransactionIdIsInProgress)};
			return ROW_BLOCKED;
		}
		if (result != TM_Updated && result != TM_Deleted)
			elog(ERROR, "unexpected result %d from locking tag \"%s\"", result, tag);

		CHECK_FOR_INTERRUPTS();
		table_refresh_snapshot(table);
	}
	return ROW_NOT_FOUND;
}
