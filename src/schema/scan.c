/*-------------------------------------------------------------------------
 *
 * scan.c
 *	  Reading IDs straight from users' tables.
 *
 * A tag must clear rows that no query could see: those not yet committed, and
 * those whose deletion may still roll back.  And planning a query evaluates parts
 * of a table's indexes, statistics and constraints, which would run its owner's
 * code as whoever reads.  So nothing here uses SQL, or asks for an expression.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/evtcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "runtime/compat.h"
#include "runtime/runtime.h"
#include "schema/schema.h"

/* Reading so few blocks counts as cheap. */
#define SMALL_TABLE_BLOCKS 16

/* The column being read */
typedef struct ColumnScan
{
	IdSearch   *search;
	Relation	table;
	AttrNumber	attnum;
	Oid			type;
	bool		is_being_rewritten;
	SnapshotData snapshot;		/* of all rows that VACUUM would keep */
	MemoryContext row_context;
} ColumnScan;

static int64
id_from_float(float8 value)
{
	return value >= 0 && FLOAT8_FITS_IN_INT64(value) ? (int64) floor(value) : NO_HIGHEST_ID;
}

static int64
id_from_digits(const char *string)
{
	size_t		digits = strspn(string, "0123456789");
	uint64		value;

	if (digits == 0 || digits > 19 || string[digits + strspn(string + digits, " ")] != '\0')
		return NO_HIGHEST_ID;
	value = strtou64(string, NULL, 10);
	return value <= PG_INT64_MAX ? (int64) value : NO_HIGHEST_ID;
}

static char *
value_as_text(Datum value, Oid type)
{
	Oid			function;
	bool		is_varlena;

	getTypeOutputInfo(type, &function, &is_varlena);
	return OidOutputFunctionCall(function, value);
}

int64
id_from_value(Datum value, Oid type)
{
	switch (type)
	{
		case INT8OID:
			return DatumGetInt64(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT2OID:
			return DatumGetInt16(value);
		case FLOAT8OID:
			return id_from_float(DatumGetFloat8(value));
		case FLOAT4OID:
			return id_from_float(DatumGetFloat4(value));
		case NUMERICOID:
			return id_from_digits(DatumGetCString(DirectFunctionCall1(numeric_out, DirectFunctionCall1(numeric_floor, value))));
		case TEXTOID:
		case VARCHAROID:
			return id_from_digits(TextDatumGetCString(value));
		default:
			return id_from_digits(value_as_text(value, type));
	}
}

static HeapTupleHeader
row_header(TupleTableSlot *row)
{
	return ExecFetchSlotHeapTuple(row, false, NULL)->t_data;
}

/*
 * What another transaction has deleted since the search began may have been
 * updated, with its new version in a page or a table that we have passed.
 */
static bool
row_counts(const ColumnScan *scan, TupleTableSlot *row, int64 id)
{
	SnapshotData dirty;
	TransactionId deleter;

	InitDirtySnapshot(dirty);
	if (table_tuple_satisfies_snapshot(scan->table, row, &dirty))
	{
		IdSearch   *search = scan->search;

		if (search->uncommitted_below == 0 || id < search->uncommitted_below ||
			!(TransactionIdIsValid(dirty.xmin) || TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row_header(row)))))
			return true;
		search->has_passed_over = true;
		return false;
	}

	deleter = HeapTupleHeaderGetUpdateXid(row_header(row));
	if (TransactionIdIsCurrentTransactionId(deleter))
		return scan->search->outlives_rollback;
	return XidInMVCCSnapshot(deleter, scan->search->start);
}

/* Returns whether no lower row is of interest. */
static bool
read_row(const ColumnScan *scan, TupleTableSlot *row)
{
	MemoryContext caller_context;
	bool		isnull;
	Datum		value;
	int64		id;

	CHECK_FOR_INTERRUPTS();
	if (scan->is_being_rewritten)
	{
		/* All that we can tell is whether the row is older than the column. */
		scan->search->is_incomplete |= HeapTupleHeaderGetNatts(row_header(row)) >= scan->attnum;
		return false;
	}

	value = slot_getattr(row, scan->attnum, &isnull);
	caller_context = MemoryContextSwitchTo(scan->row_context);
	id = isnull ? NO_HIGHEST_ID : id_from_value(value, scan->type);
	MemoryContextSwitchTo(caller_context);
	MemoryContextReset(scan->row_context);

	if (id > scan->search->highest && (scan->search->below == 0 || id < scan->search->below) && row_counts(scan, row, id))
		scan->search->highest = id;

	/* An index that is newer than a HOT update has only the later value. */
	return id >= 0 && id <= scan->search->highest && !HeapTupleHeaderIsHotUpdated(row_header(row));
}

static bool
sorts_as_ids(Oid type)
{
	return type == INT8OID || type == INT4OID || type == INT2OID ||
		type == NUMERICOID || type == FLOAT8OID || type == FLOAT4OID;
}

/* An index of all the rows, in the order of the column's IDs, that takes no wait; or NULL. */
static Relation
open_ordering_index(const ColumnScan *scan)
{
	List	   *indexes;
	ListCell   *cell;

	if (scan->table->rd_rel->relam != HEAP_TABLE_AM_OID || scan->is_being_rewritten || !sorts_as_ids(scan->type))
		return NULL;

	indexes = RelationGetIndexList(scan->table);
	foreach(cell, indexes)
	{
		Relation	index;

		if (!ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			continue;
		index = index_open(lfirst_oid(cell), NoLock);
		if (index->rd_opfamily[0] == lookup_type_cache(scan->type, TYPECACHE_BTREE_OPFAMILY)->btree_opf &&
			index->rd_index->indisvalid && index->rd_index->indkey.values[0] == scan->attnum &&
			heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
			return index;
		index_close(index, AccessShareLock);
	}
	return NULL;
}

static void
read_index(ColumnScan *scan, Relation index)
{
	ScanDirection downward = (index->rd_indoption[0] & INDOPTION_DESC) ? ForwardScanDirection : BackwardScanDirection;
	Oid			less = get_opfamily_member(index->rd_opfamily[0], scan->type, INT8OID, BTLessStrategyNumber);
	ScanKeyData key;
	SysScanDesc rows;

	if (scan->search->below != 0 && OidIsValid(less))
		ScanKeyEntryInitialize(&key, 0, scan->attnum, BTLessStrategyNumber, INT8OID, InvalidOid, get_opcode(less),
							   Int64GetDatum(scan->search->below));
	else
		ScanKeyEntryInitialize(&key, SK_ISNULL | SK_SEARCHNOTNULL, scan->attnum, InvalidStrategy,
							   InvalidOid, InvalidOid, InvalidOid, 0);
	rows = systable_beginscan_ordered(scan->table, index, &scan->snapshot, 1, &key);
	while (systable_getnext_ordered(rows, downward) != NULL && !read_row(scan, rows->slot))
		continue;
	systable_endscan_ordered(rows);
	index_close(index, AccessShareLock);
}

/* Returns the block at which to go on.  Other access methods are read whole. */
static BlockNumber
read_heap(ColumnScan *scan, BlockNumber first, BlockNumber count)
{
	TupleTableSlot *row = table_slot_create(scan->table, NULL);
	TableScanDesc rows = table_beginscan_strat(scan->table, &scan->snapshot, 0, NULL, true, false);
	BlockNumber next = InvalidBlockNumber;

	if (scan->table->rd_rel->relam == HEAP_TABLE_AM_OID && first < ((HeapScanDesc) rows)->rs_nblocks)
	{
		BlockNumber left = ((HeapScanDesc) rows)->rs_nblocks - first;

		heap_setscanlimits(rows, first, Min(count, left));
		if (count < left)
			next = first + count;
	}

	while (!(scan->is_being_rewritten && scan->search->is_incomplete) && table_scan_getnextslot(rows, ForwardScanDirection, row))
		read_row(scan, row);
	table_endscan(rows);
	ExecDropSingleTupleTableSlot(row);
	return next;
}

/* PostgreSQL tells this only by an error, which leaves nothing to clean up. */
static bool
in_rewrite_event(void)
{
	MemoryContext caller_context = CurrentMemoryContext;
	volatile bool in_event = true;

	if (EventCacheLookup(EVT_TableRewrite) == NIL)
		return false;

	PG_TRY();
	{
		OidFunctionCall0(F_PG_EVENT_TRIGGER_TABLE_REWRITE_OID);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller_context);
		if (geterrcode() != ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED)
			PG_RE_THROW();
		FlushErrorState();
		in_event = false;
	}
	PG_END_TRY();
	return in_event;
}

/*
 * ALTER TABLE draws while it rewrites a table.  That table, and the children
 * whose turn is yet to come, then have their new description and their old rows.
 * The sign is a transient table, which only its own transaction sees, or the
 * event trigger that comes just before it.
 */
static bool
may_be_rewriting(Relation table)
{
	ScanKeyData key;

	if (!CheckRelationLockedByMe(table, AccessExclusiveLock, false))
		return false;

	ScanKeyInit(&key, Anum_pg_class_relrewrite, InvalidStrategy, F_OIDNE, ObjectIdGetDatum(InvalidOid));
	return catalog_has_row(RelationRelationId, InvalidOid, 1, &key) || in_rewrite_event();
}

/* False if there is nothing to read.  The table may have been altered while we waited for it. */
static bool
begin_scan(ColumnScan *scan, IdSearch *search, Relation table, AttrNumber attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table), attnum - 1);

	/* This keeps those old versions, and lets toasted values be read. */
	if (search->start == InvalidSnapshot)
		search->start = RegisterSnapshot(GetLatestSnapshot());

	search->has_new_file |= compat_has_new_file(table);
	if (attribute->attisdropped || RELATION_IS_OTHER_TEMP(table) || RelationGetNumberOfBlocks(table) == 0)
		return false;

	*scan = (ColumnScan) {.search = search, .table = table, .attnum = attnum};
	InitNonVacuumableSnapshot(scan->snapshot, GlobalVisTestFor(table));
	scan->type = getBaseType(attribute->atttypid);
	scan->is_being_rewritten = search->in_draw && may_be_rewriting(table);
	scan->row_context = AllocSetContextCreate(CurrentMemoryContext, "leaf row", ALLOCSET_SMALL_SIZES);
	return true;
}

/* Read a column that leads an index, or whose table is small; false for any other. */
bool
scan_if_cheap(IdSearch *search, Relation table, AttrNumber attnum)
{
	ColumnScan	scan;
	Relation	index;
	bool		is_cheap = true;

	if (!begin_scan(&scan, search, table, attnum))
		return true;
	if ((index = open_ordering_index(&scan)) != NULL)
		read_index(&scan, index);
	else if ((is_cheap = RelationGetNumberOfBlocks(table) <= SMALL_TABLE_BLOCKS))
		read_heap(&scan, 0, MaxBlockNumber);
	MemoryContextDelete(scan.row_context);
	return is_cheap;
}

/* Returns the block at which to go on, or InvalidBlockNumber at the end. */
BlockNumber
scan_blocks(IdSearch *search, Relation table, AttrNumber attnum, BlockNumber first, BlockNumber count)
{
	ColumnScan	scan;
	BlockNumber next;

	if (!begin_scan(&scan, search, table, attnum))
		return InvalidBlockNumber;
	next = read_heap(&scan, first, count);
	MemoryContextDelete(scan.row_context);
	return next;
}

XLogRecPtr
block_changed_at(Relation relation, BlockNumber block, BufferAccessStrategy strategy)
{
	Buffer		buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
	XLogRecPtr	position;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	position = BufferGetLSNAtomic(buffer);
	UnlockReleaseBuffer(buffer);
	return position;
}

void
scan_column(IdSearch *search, const Column *column)
{
	Relation	table;

	if (column->relkind != RELKIND_RELATION || (table = try_relation_open(column->relid, AccessShareLock)) == NULL)
		return;
	if (!scan_if_cheap(search, table, column->attnum))
		scan_blocks(search, table, column->attnum, 0, MaxBlockNumber);
	relation_close(table, AccessShareLock);
}

void
search_end(IdSearch *search)
{
	UnregisterSnapshot(search->start);
	search->start = InvalidSnapshot;
}
