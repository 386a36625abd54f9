/*-------------------------------------------------------------------------
 *
 * own_value.c
 *	  A value of a sequence that logical replication does not overwrite.
 *
 * From PostgreSQL 19 on, a subscription can copy every sequence from its publisher.
 * No logged sequence can be left out, and no code of ours runs when it happens.
 * But the copy, like setval() and a dump, knows only a sequence's first page.  So
 * we keep our value on a second one too, which has no rows.  It is logged, outlives
 * a rollback and goes into physical copies, just as the first.  ALTER SEQUENCE ...
 * RESTART makes a new file, and so clears both.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/relation.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "runtime/compat.h"
#include "store/store.h"

#define OWN_BLOCK 1

static int64
read_own_block(Relation sequence)
{
	int64		value = 0;
	Buffer		buffer;

	if (RelationGetNumberOfBlocks(sequence) <= OWN_BLOCK)
		return 0;
	buffer = ReadBuffer(sequence, OWN_BLOCK);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	if (!PageIsNew(BufferGetPage(buffer)))
		value = *(int64 *) PageGetSpecialPointer(BufferGetPage(buffer));
	UnlockReleaseBuffer(buffer);
	return value;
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

/* As sequence_read(), for what this database has written with sequence_write_own() */
int64
sequence_read_own(Oid relid)
{
	Relation	sequence;
	int64		value;

	if (!COMPAT_SEQUENCES_REPLICATE || !OidIsValid(relid))
		return sequence_read(relid);

	sequence = relation_open(relid, RowExclusiveLock);
	value = read_own_block(sequence);
	relation_close(sequence, NoLock);
	return value;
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
