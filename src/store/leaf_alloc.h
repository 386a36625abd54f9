/*-------------------------------------------------------------------------
 *
 * leaf_alloc.h
 *	  Reading, locking and advancing the rows of leaf_alloc.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LEAF_ALLOC_H
#define LEAF_LEAF_ALLOC_H

#include "arith/range.h"
#include "store/row_lock.h"

/* What is asked of a tag's row */
typedef struct RangeRequest
{
	bool		is_block;		/* exactly "wanted" IDs, rather than a segment */
	int64		wanted;
	int64		previous;		/* size of the asker's last segment */
	int64		floor;			/* the asker has had IDs up to here */
	int64		at_least;		/* skip whatever is below this */
} RangeRequest;

/* What the row gives */
typedef struct Reservation
{
	IdRange		range;
	int32		cache;
} Reservation;

typedef enum RowState
{
	ROW_MISSING,
	ROW_SHARED,
	ROW_HELD,					/* this transaction keeps the worker from it */
} RowState;

/* The numbers in a tag's row */
typedef struct TagRow
{
	int64		max_id;
	int32		step;
	int32		max_step;
	int32		cache;
} TagRow;

/* How to make a tag that does not exist */
typedef struct TagSpec
{
	int64		start;			/* its first ID */
	int32		step;
	int32		max_step;		/* 0 for the column's default */
	Oid			grantee;		/* close it and grant it to this role, if
								 * valid */
	bool		is_scope;		/* take the sizes and grants from its parent */
	int32		parent_length;	/* bytes of the tag's name that are the
								 * parent's */
} TagSpec;

extern const TableColumn leaf_alloc_columns[];

extern bool alloc_begin(Table *table, LOCKMODE mode, Blocker *blocker);
extern uint64 alloc_triggers_version(Oid relid);
extern bool alloc_triggers_always_fire(const Table *table);
extern bool alloc_restore_triggers(const Table *table, Blocker *blocker);

extern TagRow alloc_read_row(TupleTableSlot *slot);
extern RowState alloc_inspect(const char *tag, int64 *max_id);
extern bool tag_exists(const char *tag);
extern RowLockResult alloc_lock_row(Table *table, const char *tag, Blocker *blocker);
extern void alloc_lock(Table *table, const char *tag);
extern void alloc_set_max_id(Table *table, int64 max_id);
extern void alloc_insert(Table *table, const char *tag, const TagSpec *spec);

extern Reservation alloc_choose_range(const TagRow *row, const char *tag, const RangeRequest *ask, Stripe stripe);
extern void range_request_check(const RangeRequest *ask);
extern void range_request_segment(RangeRequest *ask, const Growth *growth);

#endif							/* LEAF_LEAF_ALLOC_H */
