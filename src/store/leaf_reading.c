/*-------------------------------------------------------------------------
 *
 * leaf_reading.c
 *	  The record of which followed columns have been read.
 *
 * It must survive a crash and reach standbys, but says nothing about any other
 * database.  So it is a materialized view, which is logged like a table, but which
 * no dump, publication or test runner touches.
 *
 * A reading stays true whatever becomes of the transaction that made it, and the
 * statement may well be about to time out.  So rows are inserted frozen, which
 * shows them to everybody at once.  They are never updated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/pg_lsn.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/store.h"

#define Anum_leaf_reading_biz_tag		1
#define Anum_leaf_reading_fingerprint	2
#define Anum_leaf_reading_context		3
#define Anum_leaf_reading_next_block	4
#define Anum_leaf_reading_highest		5
#define Anum_leaf_reading_began_at		6
#define Anum_leaf_reading_read_up_to	7
#define Anum_leaf_reading_must_repeat	8

static Relation
open_readings(LOCKMODE mode)
{
	return table_open(extension_relid("leaf_reading", false), mode);
}

static Oid
index_of(Relation relation)
{
	List	   *indexes = RelationGetIndexList(relation);

	if (list_length(indexes) != 1)
		report_altered("leaf_reading", "an index has been added or dropped");
	return linitial_oid(indexes);
}

static bool
can_write(void)
{
	return !XactReadOnly && extension_is_updated();
}

List *
readings_of_tag(const char *tag)
{
	List	   *readings = NIL;
	Relation	relation;
	ScanKeyData key;
	SysScanDesc scan;

	if (!extension_is_updated())
		return NIL;

	relation = open_readings(AccessShareLock);
	ScanKeyInit(&key, Anum_leaf_reading_biz_tag, BTEqualStrategyNumber, F_TEXTEQ, CStringGetTextDatum(tag));
	scan = systable_beginscan(relation, index_of(relation), true, SnapshotSelf, 1, &key);
	while (systable_getnext(scan) != NULL)
	{
		Reading    *reading = palloc(sizeof(Reading));

		reading->fingerprint = DatumGetUInt64(row_get(scan->slot, Anum_leaf_reading_fingerprint));
		reading->context = DatumGetUInt64(row_get(scan->slot, Anum_leaf_reading_context));
		reading->next_block = (BlockNumber) DatumGetInt64(row_get(scan->slot, Anum_leaf_reading_next_block));
		reading->highest = DatumGetInt64(row_get(scan->slot, Anum_leaf_reading_highest));
		reading->began_at = DatumGetLSN(row_get(scan->slot, Anum_leaf_reading_began_at));
		reading->read_up_to = DatumGetLSN(row_get(scan->slot, Anum_leaf_reading_read_up_to));
		reading->must_repeat = DatumGetBool(row_get(scan->slot, Anum_leaf_reading_must_repeat));
		reading->address = scan->slot->tts_tid;
		readings = lappend(readings, reading);
	}
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return readings;
}

void
reading_add(const char *tag, Reading *reading)
{
	Datum		values[] = {
		CStringGetTextDatum(tag), UInt64GetDatum(reading->fingerprint), UInt64GetDatum(reading->context),
		Int64GetDatum(reading->next_block), Int64GetDatum(reading->highest),
		LSNGetDatum(reading->began_at), LSNGetDatum(reading->read_up_to), BoolGetDatum(reading->must_repeat)
	};
	bool		nulls[lengthof(values)] = {0};
	Relation	relation;
	Relation	index;
	HeapTuple	tuple;

	if (!can_write())
		return;

	relation = open_readings(RowExclusiveLock);
	index = index_open(index_of(relation), RowExclusiveLock);
	tuple = heap_form_tuple(RelationGetDescr(relation), values, nulls);
	heap_insert(relation, tuple, GetCurrentCommandId(true), HEAP_INSERT_FROZEN, NULL);
	index_insert(index, values, nulls, &tuple->t_self, relation, UNIQUE_CHECK_NO, false, BuildIndexInfo(index));
	reading->address = tuple->t_self;
	index_close(index, NoLock);
	table_close(relation, NoLock);
}

/*
 * A row that another transaction is deleting is left to it.  If one has gone since
 * it was listed, we may delete its successor, which costs only another reading.
 */
void
readings_delete(const List *readings)
{
	Relation	relation;
	TupleTableSlot *row;
	ListCell   *cell;

	if (readings == NIL || !can_write())
		return;

	relation = open_readings(RowExclusiveLock);
	row = table_slot_create(relation, NULL);
	foreach(cell, readings)
	{
		ItemPointer address = &((Reading *) lfirst(cell))->address;
		TM_FailureData failure;

		if (ItemPointerGetBlockNumber(address) < RelationGetNumberOfBlocks(relation) &&
			table_tuple_fetch_row_version(relation, address, SnapshotSelf, row) &&
			table_tuple_lock(relation, address, SnapshotSelf, row, GetCurrentCommandId(true),
							 LockTupleExclusive, LockWaitSkip, 0, &failure) == TM_Ok)
			simple_heap_delete(relation, address);
	}
	ExecDropSingleTupleTableSlot(row);
	table_close(relation, NoLock);
}

/* For a tag that starts afresh, and so may be below IDs that its triggers have seen */
void
readings_forget_tag(const char *tag)
{
	readings_delete(readings_of_tag(tag));
}
