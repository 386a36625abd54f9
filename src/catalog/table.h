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

extern Oid	extension_relid(const char *name, bool missing_ok);
extern bool table_begin(Table *table, Oid relid, LOCKMODE mode, Blocker *blocker);
extern void table_refresh_snapshot(Table *table);
extern void table_end(Table *table, LOCKMODE release);
extern TupleTableSlot *table_draft_row(const Table *table, bool copy_row);
extern void table_store_row(Table *table, TupleTableSlot *draft, bool replace_row);
extern void blocker_wait(const Blocker *blocker);

static inline Datum
row_get(TupleTableSlot *row, AttrNumber column)
{
	bool		isnull;

	return slot_getattr(row, column, &isnull);
}

static inline void
row_set(TupleTableSlot *draft, AttrNumber column, Datum value)
{
	draft->tts_values[column - 1] = value;
	draft->tts_isnull[column - 1] = false;
}

#endif							/* LEAF_TABLE_H */
