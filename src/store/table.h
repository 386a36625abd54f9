/*-------------------------------------------------------------------------
 *
 * table.h
 *	  Direct access to the extension's own tables.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TABLE_H
#define LEAF_TABLE_H

#include "executor/tuptable.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "store/extension.h"

/* An open table, with a slot for the row at hand */
typedef struct Table
{
	Relation	relation;
	Oid			primary_key;	/* of its index */
	Snapshot	snapshot;
	TupleTableSlot *row;
} Table;

/* What the worker would have had to wait for: a transaction or a relation */
typedef struct Blocker
{
	TransactionId xid;
	Oid			relid;
	LOCKMODE	mode;
} Blocker;

/* The columns that a table begins with; a null name ends the list */
typedef struct TableColumn
{
	const char *name;
	Oid			type;			/* InvalidOid if leaf does not need the column */
} TableColumn;

extern void check_table_shape(Relation relation, const TableColumn *columns);
extern void report_null_column(const TupleTableSlot *row, AttrNumber column) __attribute__((noreturn));

extern bool lock_or_report(Oid relid, LOCKMODE mode, Blocker *blocker);
extern bool table_begin(Table *table, Oid relid, LOCKMODE mode, Blocker *blocker);
extern void table_refresh_snapshot(Table *table);
extern void table_end(Table *table, LOCKMODE release);
extern TupleTableSlot *table_draft_row(const Table *table, bool copy_row);
extern void table_store_row(Table *table, TupleTableSlot *draft, bool replace_row);
extern void table_delete_row(Table *table);
extern void blocker_wait(const Blocker *blocker);
extern void require_durable_commit(void);

/* For columns that are declared NOT NULL */
static inline Datum
row_get(TupleTableSlot *row, AttrNumber column)
{
	bool		isnull;
	Datum		value = slot_getattr(row, column, &isnull);

	if (unlikely(isnull))
		report_null_column(row, column);
	return value;
}

static inline void
row_set(TupleTableSlot *draft, AttrNumber column, Datum value)
{
	draft->tts_values[column - 1] = value;
	draft->tts_isnull[column - 1] = false;
}

#endif							/* LEAF_TABLE_H */
