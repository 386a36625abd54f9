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
#include "catalog/tag_lookup.h"

/* What is asked of a tag's row */
typedef struct RangeRequest
{
	bool		is_block;		/* exactly "wanted" IDs, rather than a segment */
	int64		wanted;
	int64		previous;		/* size of the asker's last segment */
	int64		floor;			/* the asker has had IDs up to here */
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

extern RowState alloc_inspect(const char *tag, int64 *max_id);
extern bool alloc_lock(Table *table, const char *tag, Blocker *blocker);
extern void alloc_set_max_id(Table *table, int64 max_id);
extern Reservation alloc_reserve(Table *table, const char *tag, const RangeRequest *ask, Stripe stripe);
extern void range_request_check(const RangeRequest *ask);
extern void range_request_segment(RangeRequest *ask, const Growth *growth);

#endif							/* LEAF_LEAF_ALLOC_H */
