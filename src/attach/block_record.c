/*-------------------------------------------------------------------------
 *
 * block_record.c
 *	  The table leaf_block: which blocks this database has been given.
 *
 * A sequence's bounds go wherever its schema is copied, so they cannot show whose
 * block they are.  These rows do not: they are not dumped, and count only in the
 * server and database that wrote them.  Losing one costs a block.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "attach/private.h"
#include "store/store.h"

#define Anum_leaf_block_holder		1
#define Anum_leaf_block_sequence	2
#define Anum_leaf_block_biz_tag		3
#define Anum_leaf_block_start_id	4
#define Anum_leaf_block_end_id		5

static const TableColumn leaf_block_columns[] = {
	{"holder", INT8OID},
	{"sequence", OIDOID},
	{"biz_tag", TEXTOID},
	{"start_id", INT8OID},
	{"end_id", INT8OID},
	{NULL}
};

static Datum
this_holder(void)
{
	return Int64GetDatum((int64) hash_bytes_uint32_extended(MyDatabaseId, GetSystemIdentifier()));
}

static bool
records_begin(Table *table, LOCKMODE mode, Blocker *blocker)
{
	if (!table_begin(table, extension_relid("leaf_block", false), mode, blocker))
		return false;
	check_table_shape(table->relation, leaf_block_columns);
	return true;
}

/* This database's rows: that of one sequence, or with InvalidOid all */
static SysScanDesc
begin_scan(const Table *table, Oid sequence)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], Anum_leaf_block_holder, BTEqualStrategyNumber, F_INT8EQ, this_holder());
	ScanKeyInit(&keys[1], Anum_leaf_block_sequence, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(sequence));
	return systable_beginscan(table->relation, table->primary_key, true, table->snapshot, OidIsValid(sequence) ? 2 : 1, keys);
}

static bool
next_row(Table *table, SysScanDesc scan)
{
	HeapTuple	tuple = systable_getnext(scan);

	return HeapTupleIsValid(tuple) &&
		table_tuple_fetch_row_version(table->relation, &tuple->t_self, table->snapshot, table->row);
}

static bool
lookup_sequence(Table *table, Oid sequence)
{
	SysScanDesc scan = begin_scan(table, sequence);
	bool		found = next_row(table, scan);

	systable_endscan(scan);
	return found;
}

/* If so, reading sequences waits for no lock in the rest of this transaction. */
bool
user_sequences_are_readable(void)
{
	Table		table;
	Blocker		blocker;

	if (!extension_is_updated())
		return true;
	if (!records_begin(&table, AccessShareLock, &blocker))
		return false;
	table_end(&table, NoLock);
	return true;
}

/* Returns the block's tag, or NULL if there is no record. */
char *
block_record_read(Oid sequence, IdRange *block)
{
	Table		table;
	char	   *tag = NULL;

	if (!extension_is_updated())
		return NULL;
	records_begin(&table, AccessShareLock, NULL);
	if (lookup_sequence(&table, sequence))
	{
		tag = TextDatumGetCString(row_get(table.row, Anum_leaf_block_biz_tag));
		block->start = DatumGetInt64(row_get(table.row, Anum_leaf_block_start_id));
		block->end = DatumGetInt64(row_get(table.row, Anum_leaf_block_end_id));
	}
	table_end(&table, NoLock);
	return tag;
}

/* For this and the next, the sequence's lock keeps other writers from its row. */
void
block_record_write(Oid sequence, const char *tag, IdRange block)
{
	Table		table;
	TupleTableSlot *draft;
	bool		found;

	records_begin(&table, RowExclusiveLock, NULL);
	found = lookup_sequence(&table, sequence);
	draft = table_draft_row(&table, found);
	row_set(draft, Anum_leaf_block_holder, this_holder());
	row_set(draft, Anum_leaf_block_sequence, ObjectIdGetDatum(sequence));
	row_set(draft, Anum_leaf_block_biz_tag, CStringGetTextDatum(tag));
	row_set(draft, Anum_leaf_block_start_id, Int64GetDatum(block.start));
	row_set(draft, Anum_leaf_block_end_id, Int64GetDatum(block.end));
	table_store_row(&table, draft, found);
	table_end(&table, NoLock);
}

void
block_record_delete(Oid sequence)
{
	Table		table;

	records_begin(&table, RowExclusiveLock, NULL);
	if (lookup_sequence(&table, sequence))
		table_delete_row(&table);
	table_end(&table, NoLock);
}

/* Delete the rows of dropped sequences, unless somebody else is at it. */
void
block_records_prune(void)
{
	Table		table;
	Blocker		blocker;
	SysScanDesc scan;

	if (!records_begin(&table, ShareUpdateExclusiveLock, &blocker))
		return;
	scan = begin_scan(&table, InvalidOid);
	while (next_row(&table, scan))
	{
		if (!SearchSysCacheExists1(SEQRELID, row_get(table.row, Anum_leaf_block_sequence)))
			table_delete_row(&table);
	}
	systable_endscan(scan);
	table_end(&table, NoLock);
}
