/*-------------------------------------------------------------------------
 *
 * leaf_floor.c
 *	  How far a node has got with each tag.
 *
 * A floor is the end of the highest range that the node has received.  An
 * allocator that is below it has lost history, and would repeat IDs.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "store/store.h"

const TableColumn leaf_floor_columns[] = {{"biz_tag", VARCHAROID}, {"floor_id", INT8OID}, {NULL}};

/* False if the extension is gone, or if the table is locked. */
static bool
floor_begin(Table *table, LOCKMODE mode, Blocker *blocker)
{
	Oid			relid = extension_relid("leaf_floor", true);

	if (!OidIsValid(relid) || !table_begin(table, relid, mode, blocker))
		return false;
	check_table_shape(table->relation, leaf_floor_columns);
	return true;
}

static int64
floor_at_hand(const Table *table)
{
	return DatumGetInt64(row_get(table->row, Anum_leaf_floor_floor_id));
}

/* 0 if there is none. */
int64
floor_read(const char *tag)
{
	Table		table;
	int64		floor;

	if (!floor_begin(&table, AccessShareLock, NULL))
		return 0;
	floor = lookup_tag(&table, tag) ? floor_at_hand(&table) : 0;
	table_end(&table, AccessShareLock);
	return floor;
}

static void
store_floor(Table *table, const char *tag, int64 floor, bool has_row)
{
	TupleTableSlot *draft = table_draft_row(table, has_row);

	row_set(draft, Anum_leaf_floor_biz_tag, CStringGetTextDatum(tag));
	row_set(draft, Anum_leaf_floor_floor_id, Int64GetDatum(floor));
	table_store_row(table, draft, has_row);
}

/* For the worker.  False if the row is locked: a safety net must not stop draws. */
bool
floor_raise(const char *tag, int64 floor)
{
	Table		table;
	Blocker		blocker;
	RowLockResult result;

	if (!floor_begin(&table, RowExclusiveLock, &blocker))
		return false;
	(void) trigger_restore(table.relation, MERGE_TRIGGER, &blocker);

	result = row_lock(&table, tag, &blocker);
	if (result == ROW_NOT_FOUND && TransactionIdIsValid(row_writer_in_progress(&table, tag)))
		result = ROW_BLOCKED;
	if (result == ROW_NOT_FOUND || (result == ROW_LOCKED && floor_at_hand(&table) < floor))
		store_floor(&table, tag, floor, result == ROW_LOCKED);
	table_end(&table, NoLock);
	return result != ROW_BLOCKED;
}

/* Say whether there was one. */
bool
floor_delete(const char *tag)
{
	Table		table;
	bool		found;

	if (!floor_begin(&table, RowExclusiveLock, NULL))
		return false;
	if ((found = row_lock(&table, tag, NULL) == ROW_LOCKED))
		table_delete_row(&table);
	table_end(&table, NoLock);
	return found;
}
