/*-------------------------------------------------------------------------
 *
 * counter_row.c
 *	  Finding, locking and writing the rows of leaf_counter.
 *
 * This is INSERT ... ON CONFLICT DO UPDATE by hand.  SQL would need rights on
 * the table that the caller may lack, and would lend them to its triggers.
 *
 * No search uses an MVCC snapshot.  Under SERIALIZABLE that would lock a page of
 * the index, and transactions on neighboring counters would fail each other.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "number/private.h"
#include "runtime/compat.h"
#include "store/store.h"

#define MAX_SCOPE_CHARS 128

CounterKey
counter_key(const char *tag, const ScopeText *scope)
{
	if (scope == NULL)
		return (CounterKey) {cstring_to_text(tag), cstring_to_text("")};
	if (pg_mbstrlen_with_len(scope->data, scope->length) > MAX_SCOPE_CHARS)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("scope must be at most %d characters long", MAX_SCOPE_CHARS));
	return (CounterKey) {cstring_to_text(tag), cstring_to_text_with_len(scope->data, scope->length)};
}

CounterKey
counter_key_copy(CounterKey key)
{
	return (CounterKey) {DatumGetTextPCopy(PointerGetDatum(key.tag)), DatumGetTextPCopy(PointerGetDatum(key.scope))};
}

static uint32
text_hash(const text *value)
{
	return hash_bytes((const unsigned char *) VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value));
}

static bool
texts_equal(const text *a, const text *b)
{
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
		memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

uint32
counter_key_hash(CounterKey key)
{
	return hash_combine(text_hash(key.tag), text_hash(key.scope));
}

bool
counter_keys_equal(CounterKey a, CounterKey b)
{
	return texts_equal(a.tag, b.tag) && texts_equal(a.scope, b.scope);
}

void
counter_table_begin(Table *table, Oid relid)
{
	static const TableColumn columns[] = {{"biz_tag", TEXTOID}, {"scope", TEXTOID}, {"last_number", INT8OID}, {0}};
	Blocker		blocker;

	table_begin(table, relid, RowExclusiveLock, NULL);
	check_table_shape(table->relation, columns);

	/* Do not wait for another counter's draw to do this: our next can retry. */
	trigger_restore(table->relation, MERGE_TRIGGER, &blocker);
}

static Relation
open_primary_key(const Table *table)
{
	Relation	index = index_open(table->primary_key, RowExclusiveLock);
	const int16 *columns = index->rd_index->indkey.values;

	if (IndexRelationGetNumberOfKeyAttributes(index) != 2 ||
		columns[0] != Anum_leaf_counter_biz_tag || columns[1] != Anum_leaf_counter_scope)
		report_altered(RelationGetRelationName(table->relation), "its primary key is not (biz_tag, scope)");
	return index;
}

/* Fetch the first version that a scan finds and that the filter lets pass. */
static bool
find_version(Table *table, CounterKey key, Snapshot snapshot, Snapshot filter)
{
	Relation	index = open_primary_key(table);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;
	bool		found = false;

	ScanKeyEntryInitialize(&keys[0], 0, Anum_leaf_counter_biz_tag, BTEqualStrategyNumber, InvalidOid,
						   index->rd_indcollation[0], F_TEXTEQ, PointerGetDatum(key.tag));
	ScanKeyEntryInitialize(&keys[1], 0, Anum_leaf_counter_scope, BTEqualStrategyNumber, InvalidOid,
						   index->rd_indcollation[1], F_TEXTEQ, PointerGetDatum(key.scope));
	scan = systable_beginscan_ordered(table->relation, index, snapshot, lengthof(keys), keys);
	while (!found && (tuple = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
		found = table_tuple_fetch_row_version(table->relation, &tuple->t_self, filter, table->row);
	systable_endscan_ordered(scan);
	index_close(index, NoLock);
	return found;
}

static HeapTuple
row_tuple(const Table *table)
{
	return ExecFetchSlotHeapTuple(table->row, false, NULL);
}

/* Has this transaction written it?  Then nobody else can see or change it. */
bool
counter_row_is_own(const Table *table)
{
	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row_tuple(table)->t_data));
}

bool
counter_row_find_own(Table *table, CounterKey key)
{
	return find_version(table, key, SnapshotSelf, SnapshotAny) && counter_row_is_own(table);
}

static bool
row_has_key(const Table *table, CounterKey key)
{
	CounterKey	found = {
		.tag = DatumGetTextPP(row_get(table->row, Anum_leaf_counter_biz_tag)),
		.scope = DatumGetTextPP(row_get(table->row, Anum_leaf_counter_scope)),
	};

	return counter_keys_equal(found, key);
}

/*
 * Find our own row from where a recent version was, since the index leads
 * through every version that this transaction has left behind.  That place is
 * only a hint: a rollback or a truncation may have given it to another row.
 */
bool
counter_row_follow(Table *table, CounterKey key, ItemPointerData version)
{
	TableScanDesc scan = table_beginscan_tid(table->relation, SnapshotSelf);
	bool		found = table_tuple_tid_valid(scan, &version);

	if (found)
	{
		table_tuple_get_latest_tid(scan, &version);
		found = table_tuple_fetch_row_version(table->relation, &version, SnapshotSelf, table->row);
	}
	table_endscan(scan);
	return found && counter_row_is_own(table) && row_has_key(table, key);
}

/* Lock the row at hand; false if it has been replaced or deleted meanwhile. */
static bool
lock_version(Table *table)
{
	ItemPointerData version = table->row->tts_tid;
	TM_FailureData failure;
	TM_Result	result = table_tuple_lock(table->relation, &version, table->snapshot, table->row,
										  GetCurrentCommandId(true), LockTupleNoKeyExclusive,
										  LockWaitBlock, 0, &failure);

	if (result == TM_Updated || result == TM_Deleted)
		return false;
	if (result != TM_Ok)
		elog(ERROR, "unexpected result %d from locking a counter", result);

	if (IsolationUsesXactSnapshot() &&
		!table_tuple_fetch_row_version(table->relation, &version, GetTransactionSnapshot(), table->row))
		ereport(ERROR,
				errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to concurrent update"));
	return true;
}

/*
 * A dirty scan can miss a row whose update commits while it runs.  Such a row
 * is visible to a snapshot taken afterwards.
 */
static bool
row_exists(Table *table, CounterKey key)
{
	SnapshotData dirty;

	InitDirtySnapshot(dirty);
	if (find_version(table, key, &dirty, SnapshotAny))
		return true;
	table_refresh_snapshot(table);
	return find_version(table, key, SnapshotAny, table->snapshot);
}

/*
 * The lock keeps two first draws from both finding no row.  It is released at
 * once, so that a transaction can start any number of counters.
 */
static bool
insert_if_missing(Table *table, CounterKey key, int64 number)
{
	Oid			relid = RelationGetRelid(table->relation);
	uint32		hash = counter_key_hash(key);
	bool		is_missing;

	LockDatabaseObject(relid, hash, 0, ExclusiveLock);
	is_missing = !row_exists(table, key);
	if (is_missing)
	{
		TupleTableSlot *draft = table_draft_row(table, false);

		row_set(draft, Anum_leaf_counter_biz_tag, PointerGetDatum(key.tag));
		row_set(draft, Anum_leaf_counter_scope, PointerGetDatum(key.scope));
		row_set(draft, Anum_leaf_counter_last_number, Int64GetDatum(number));
		table_store_row(table, draft, false);
	}
	UnlockDatabaseObject(relid, hash, 0, ExclusiveLock);
	return is_missing;
}

/* Lock a counter's row, or else insert it with this number and return false. */
bool
counter_row_lock_or_insert(Table *table, CounterKey key, int64 number)
{
	for (;;)
	{
		SnapshotData dirty;

		InitDirtySnapshot(dirty);
		if (!find_version(table, key, &dirty, SnapshotAny))
		{
			if (insert_if_missing(table, key, number))
				return false;
		}
		else if (TransactionIdIsValid(dirty.xmin))
			XactLockTableWait(dirty.xmin, table->relation, &table->row->tts_tid, XLTW_Lock);
		else if (counter_row_is_own(table) || lock_version(table))
			return true;

		CHECK_FOR_INTERRUPTS();
	}
}

int64
counter_row_number(const Table *table)
{
	return DatumGetInt64(row_get(table->row, Anum_leaf_counter_last_number));
}

void
counter_row_update(Table *table, int64 number)
{
	TupleTableSlot *draft = table_draft_row(table, true);

	row_set(draft, Anum_leaf_counter_last_number, Int64GetDatum(number));
	table_store_row(table, draft, true);
}
