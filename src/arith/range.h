/*-------------------------------------------------------------------------
 *
 * range.h
 *	  How large a segment is, and which IDs it holds.
 *
 * Pure arithmetic.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_RANGE_H
#define LEAF_RANGE_H

#include <stdbool.h>
#include <stdint.h>

/* The integers from start up to, but not including, end; none is negative */
typedef struct IdRange
{
	int64_t		start;
	int64_t		end;
} IdRange;

/* A node's share of the integers: those with id % increment == offset */
typedef struct Stripe
{
	int32_t		increment;
	int32_t		offset;
} Stripe;

/* What a server remembers of a tag's segments, to size the next */
typedef struct Growth
{
	int64_t		segments;		/* how many it has reserved */
	int64_t		discarded;		/* how many it had at the last discard */
	int64_t		size;			/* IDs in the last */
	int64_t		reserved_at_ms; /* when it reserved the last */
} Growth;

extern int64_t growth_wanted(const Growth *growth, int64_t now_ms, int64_t duration_ms);
extern void growth_record(Growth *growth, int64_t size, int64_t now_ms);
extern int64_t segment_size(int64_t wanted, int64_t previous, int32_t step, int32_t max_step);

extern IdRange range_from(int64_t max_id, int64_t count, Stripe stripe);
extern int64_t range_count(IdRange range, Stripe stripe);
extern int64_t range_first(IdRange range, Stripe stripe);

#endif							/* LEAF_RANGE_H */
