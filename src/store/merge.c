/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Making logical replication and data-only dumps merge into leaf's tables.
 *
 * A subscriber may have a row already: from a dump, from a migration or from its
 * own draws.  It gets the publisher's values, except in the one column that must
 * never fall, where it keeps the greater.  The same goes for a dump that is loaded
 * into a database whose migrations have made the tags.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "replication/origin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "runtime/compat.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_keep_greater);

/* The tables whose row trigger has fired in that transaction, in its memory */
static FullTransactionId fired_in;
static List *fired_on;

/* Extensions such as pglogical have workers of their own, and set an origin. */
bool
applying_replicated_change(void)
{
	return IsLogicalWorker() || compat_session_has_origin();
}

/*
 * Every script of pg_dump and pg_restore begins by turning these two off.  A merge
 * is an update, so the right to insert is not enough for it.
 */
bool
loading_dump(void)
{
	return !check_function_bodies && !row_security && alloc_is_writable_by(GetUserId());
}

/*
 * Having fired once, a trigger does so until the commit, as our lock keeps others
 * from altering it.  The catalog could not tell: a trigger that is restored after
 * a statement has begun does not fire for it.
 */
void
merge_note_trigger(const TriggerData *trigger)
{
	if (applying_replicated_change())
	{
		MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);

		if (!FullTransactionIdEquals(fired_in, GetTopFullTransactionId()))
			fired_on = NIL;
		fired_in = GetTopFullTransactionId();
		fired_on = list_append_unique_oid(fired_on, RelationGetRelid(trigger->tg_relation));
		MemoryContextSwitchTo(caller_context);
	}
}

bool
merge_trigger_has_fired(Oid relid)
{
	return FullTransactionIdEquals(fired_in, GetTopFullTransactionId()) && list_member_oid(fired_on, relid);
}

/* The column is a bigint or a timestamp. */
static HeapTuple
keep_greater(HeapTuple old, HeapTuple new, TupleDesc desc, int column)
{
	bool		old_is_null;
	bool		new_is_null;
	Datum		old_value = heap_getattr(old, column, desc, &old_is_null);
	Datum		new_value = heap_getattr(new, column, desc, &new_is_null);

	if (old_is_null || new_is_null || DatumGetInt64(new_value) >= DatumGetInt64(old_value))
		return new;
	return heap_modify_tuple_by_cols(new, desc, 1, &column, &old_value, &old_is_null);
}

/* Put a new row in place of the one that has its key; false if there is none. */
bool
merge_insert(const TriggerData *trigger, AttrNumber rising)
{
	Table		table;
	bool		found;

	table_begin(&table, RelationGetRelid(trigger->tg_relation), RowExclusiveLock, NULL);
	slot_getallattrs(trigger->tg_trigslot);
	PushActiveSnapshot(table.snapshot);
	found = compat_find_by_primary_key(table.relation, table.primary_key, LockTupleNoKeyExclusive,
									   trigger->tg_trigslot, table.row);
	PopActiveSnapshot();

	if (found)
	{
		TupleTableSlot *draft = table_draft_row(&table, true);

		ExecForceStoreHeapTuple(keep_greater(ExecCopySlotHeapTuple(table.row), trigger->tg_trigtuple,
											 RelationGetDescr(table.relation), rising),
								draft, false);
		table_store_row(&table, draft, true);
	}
	table_end(&table, NoLock);
	return found;
}

static AttrNumber
rising_column(const TriggerData *trigger)
{
	TupleDesc	desc = RelationGetDescr(trigger->tg_relation);
	const char *name = trigger->tg_trigger->tgargs[0];
	int			column = SPI_fnumber(desc, name);
	Oid			type = column > 0 ? SPI_gettypeid(desc, column) : InvalidOid;

	if (type != INT8OID && type != TIMESTAMPTZOID)
		report_altered(RelationGetRelationName(trigger->tg_relation),
					   psprintf("column \"%s\" has been dropped, renamed or given another type", name));
	return (AttrNumber) column;
}

/* A dump must not hand a running lease back to an earlier holder. */
static bool
inserts_merge(Relation relation)
{
	return applying_replicated_change() ||
		(loading_dump() && RelationGetRelid(relation) != extension_relid("leaf_worker", false));
}

/* Fires before each row's insert and update.  Its argument names the column. */
Datum
leaf_keep_greater(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) || trigger->tg_trigger->tgnargs != 1)
		elog(ERROR, "leaf_keep_greater must be called as a row trigger with one argument");
	merge_note_trigger(trigger);

	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
		return PointerGetDatum(!applying_replicated_change() ? trigger->tg_newtuple :
							   keep_greater(trigger->tg_trigtuple, trigger->tg_newtuple,
											RelationGetDescr(trigger->tg_relation), rising_column(trigger)));
	if (inserts_merge(trigger->tg_relation) && merge_insert(trigger, rising_column(trigger)))
		return PointerGetDatum(NULL);
	return PointerGetDatum(trigger->tg_trigtuple);
}
