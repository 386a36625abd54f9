/*-------------------------------------------------------------------------
 *
 * sequence.c
 *	  The sequences in which leaf keeps single numbers.
 *
 * Unlike a row, a sequence's value outlives a rollback and never halts a logical
 * subscriber that lacks it.
 *
 * From PostgreSQL 19 on, a subscription can copy every sequence from its publisher.
 * No logged sequence can be left out, and no code of ours runs when it happens.
 * But the copy, like setval() and a dump, knows only a sequence's first page.  So
 * there we keep our "own" value on a second one too, which has no rows.  It is
 * logged, outlives a rollback and goes into physical copies, just as the first.
 * ALTER SEQUENCE ... RESTART makes a new file, and so clears both.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"

#include "runtime/compat.h"
#include "store/store.h"

#define SHARED_BLOCK 0
#define OWN_BLOCK 1

static int64
value_on_page(Page page, BlockNumber block)
{
	const FormData_pg_sequence_data *row;
	HeapTupleData tuple;

	if (block == OWN_BLOCK)
		return PageIsNew(page) ? 0 : *(int64 *) PageGetSpecialPointer(page);
	tuple.t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, FirstOffsetNumber));
	row = (const FormData_pg_sequence_data *) GETSTRUCT(&tuple);
	return row->is_called ? row->last_value : 0;
}

/*
 * DROP EXTENSION locks our relations in no fixed order, so a draw must not keep a
 * lock on one that it has only read, as PostgreSQL's functions would.
 */
static int64
read_block(Oid relid, BlockNumber block)
{
	Relation	sequence = OidIsValid(relid) ? try_relation_open(relid, AccessShareLock) : NULL;
	int64		value = 0;

	if (sequence == NULL)
		return 0;
	if (sequence->rd_rel->relkind != RELKIND_SEQUENCE || !RelationIsPermanent(sequence))
		report_altered(RelationGetRelationName(sequence), "it is not a logged sequence");
	if (block == SHARED_BLOCK || RelationGetNumberOfBlocks(sequence) > block)
	{
		Buffer		buffer = ReadBuffer(sequence, block);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		value = value_on_page(BufferGetPage(buffer), block);
		UnlockReleaseBuffer(buffer);
	}
	relation_close(sequence, AccessShareLock);
	return value;
}

/* 0 if it has never been written, or is gone. */
int64
sequence_read(Oid sequence)
{
	return read_block(sequence, SHARED_BLOCK);
}

/* The same, for what this database has written with sequence_write_own() */
int64
sequence_read_own(Oid sequence)
{
	return read_block(sequence, COMPAT_SEQUENCES_REPLICATE ? OWN_BLOCK : SHARED_BLOCK);
}

/* This needs no right of the drawing role's.  The write is logged but not flushed. */
void
sequence_write(Oid sequence, int64 value)
{
	bool		was_read_only = XactReadOnly;
	Oid			user;
	int			context;

	/* An abort restores both.  With an allocator, read-only callers may draw. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = RecoveryInProgress();
	DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(value));
	XactReadOnly = was_read_only;
	SetUserIdAndSecContext(user, context);
}

static void
write_own_block(Relation sequence, int64 value)
{
	GenericXLogState *record;
	Buffer		buffer;
	Page		page;

	LockRelationForExtension(sequence, ExclusiveLock);
	buffer = ReadBuffer(sequence, RelationGetNumberOfBlocks(sequence) > OWN_BLOCK ? OWN_BLOCK : P_NEW);
	UnlockRelationForExtension(sequence, ExclusiveLock);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	record = GenericXLogStart(sequence);
	page = GenericXLogRegisterBuffer(record, buffer, GENERIC_XLOG_FULL_IMAGE);
	PageInit(page, BLCKSZ, sizeof(int64));
	*(int64 *) PageGetSpecialPointer(page) = value;
	GenericXLogFinish(record);
	UnlockReleaseBuffer(buffer);
}

void
sequence_write_own(Oid relid, int64 value)
{
	sequence_write(relid, value);
	if (COMPAT_SEQUENCES_REPLICATE)
	{
		Relation	sequence = relation_open(relid, RowExclusiveLock);

		write_own_block(sequence, value);
		relation_close(sequence, NoLock);
	}
}

/*
 * A write is blind, so whoever reads first must keep other writers out.  The
 * sequence's own lock comes first, lest we wait for DROP EXTENSION while
 * holding up a transaction that it waits for.
 */
bool
sequence_lock(Oid sequence, bool wait)
{
	LOCKTAG		tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, sequence, 0);
	LockRelationOid(sequence, RowExclusiveLock);
	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
sequence_unlock(Oid sequence)
{
	UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
}
