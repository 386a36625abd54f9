/*-------------------------------------------------------------------------
 *
 * follow_scan.c
 *	  Reading IDs straight from a user's table.
 *
 * A tag that moves on behalf of any inserter outlasts the inserter's transaction,
 * so it must clear rows that no query of that transaction could see: those not
 * yet committed, and those whose deletion may still roll back.  We count every
 * row that VACUUM would keep.  Reading without SQL also runs no one's code.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/relation.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "column/follow_scan.h"

/* The column being read */
typedef struct ColumnScan
{
	Relation	table;
	AttrNumber	attnum;
	Oid			type;
	SnapshotData snapshot;
} ColumnScan;

static int64
id_from_float(float8 value)
{
	return value >= 0 && FLOAT8_FITS_IN_INT64(value) ? (int64) floor(value) : NO_HIGHEST_ID;
}

static int64
id_from_digits(const char *text)
{
	size_t		digits = strspn(text, "0123456789");
	uint64		value;

	if (digits == 0 || digits > 19 || text[digits + strspn(text +digits, " ")] != '\0')
		return NO_HIGHEST_ID;
	value = strtou64(text, NULL, 10);
	return value <= PG_INT64_MAX ? (int64) value : NO_HIGHEST_ID;
}

static bool
is_string_type(Oid type)
{
	char		category;
	bool		preferred;

	get_type_category_preferred(type, &category, &preferred);
	return category == TYPCATEGORY_STRING && get_typlen(type) == -1;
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
		case NAMEOID:
			return id_from_digits(NameStr(*DatumGetName(value)));
		default:
			return is_string_type(type) ? id_from_digits(TextDatumGetCString(value)) : NO_HIGHEST_ID;
	}
}

static int64
id_in_row(const ColumnScan *scan, TupleTableSlot *row)
{
	bool		isnull;
	Datum		value = slot_getattr(row, scan->attnum, &isnull);

	return isnull ? NO_HIGHEST_ID : id_from_value(value, scan->type);
}

/* An index of all the rows, in the order of the column's integers; or NULL. */
static Relation
open_ordering_index(const ColumnScan *scan)
{
	List	   *indexes = scan->table->rd_rel->relam == HEAP_TABLE_AM_OID ? RelationGetIndexList(scan->table) : NIL;
	ListCell   *cell;

	foreach(cell, indexes)
	{
		Relation	index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index->rd_opfamily[0] == INTEGER_BTREE_FAM_OID && index->rd_index->indisvalid &&
			index->rd_index->indkey.values[0] == scan->attnum && RelationGetIndexPredicate(index) == NIL)
			return index;
		index_close(index, AccessShareLock);
	}
	return NULL;
}

static int64
highest_in_index(ColumnScan *scan, Relation index)
{
	ScanDirection downward = (index->rd_indoption[0] & INDOPTION_DESC) ? ForwardScanDirection : BackwardScanDirection;
	int64		highest = NO_HIGHEST_ID;
	ScanKeyData key;
	SysScanDesc rows;

	ScanKeyEntryInitialize(&key, SK_ISNULL | SK_SEARCHNOTNULL, scan->attnum, InvalidStrategy,
						   InvalidOid, InvalidOid, InvalidOid, 0);
	rows = systable_beginscan_ordered(scan->table, index, &scan->snapshot, 1, &key);
	if (systable_getnext_ordered(rows, downward) != NULL)
		highest = id_in_row(scan, rows->slot);
	systable_endscan_ordered(rows);
	index_close(index, AccessShareLock);
	return highest;
}

static int64
highest_in_table(ColumnScan *scan)
{
	MemoryContext row_context = AllocSetContextCreate(CurrentMemoryContext, "leaf row", ALLOCSET_SMALL_SIZES);
	TupleTableSlot *row = table_slot_create(scan->table, NULL);
	TableScanDesc rows = table_beginscan_strat(scan->table, &scan->snapshot, 0, NULL, true, false);
	int64		highest = NO_HIGHEST_ID;

	while (table_scan_getnextslot(rows, ForwardScanDirection, row))
	{
		MemoryContext caller_context = MemoryContextSwitchTo(row_context);
		int64		id = id_in_row(scan, row);

		MemoryContextSwitchTo(caller_context);
		MemoryContextReset(row_context);
		highest = Max(highest, id);
		CHECK_FOR_INTERRUPTS();
	}
	table_endscan(rows);
	ExecDropSingleTupleTableSlot(row);
	MemoryContextDelete(row_context);
	return highest;
}

/* The table may have been altered while we waited for its lock. */
static int64
highest_in_open_table(Relation table, AttrNumber attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table), attnum - 1);
	ColumnScan	scan = {.table = table, .attnum = attnum};
	Relation	index;

	if (attribute->attisdropped || table->rd_rel->relkind != RELKIND_RELATION || RELATION_IS_OTHER_TEMP(table))
		return NO_HIGHEST_ID;

	scan.type = getBaseType(attribute->atttypid);
	InitNonVacuumableSnapshot(scan.snapshot, GlobalVisTestFor(table));
	index = open_ordering_index(&scan);
	return index != NULL ? highest_in_index(&scan, index) : highest_in_table(&scan);
}

int64
scan_highest(const Column *column)
{
	Relation	table = try_relation_open(column->relid, AccessShareLock);
	Snapshot	pin;
	int64		highest;

	if (table == NULL)
		return NO_HIGHEST_ID;

	/* Toasted values can be read only under a real snapshot. */
	pin = RegisterSnapshot(GetLatestSnapshot());
	highest = highest_in_open_table(table, column->attnum);
	UnregisterSnapshot(pin);
	relation_close(table, AccessShareLock);
	return Max(highest, NO_HIGHEST_ID);
}
