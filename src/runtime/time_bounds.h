/*-------------------------------------------------------------------------
 *
 * time_bounds.h
 *	  The timestamps that a database may put in snowflake IDs.
 *
 * With a worker ID of its own, a database is bounded by its horizon; with a
 * leased one, by the lease.  The generator sees either as a permit.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TIME_BOUNDS_H
#define LEAF_TIME_BOUNDS_H

#include "runtime/clock.h"

/*
 * How far ahead of the IDs the horizon is kept, and so how far a permit may
 * begin ahead of a clock that is right
 */
#define PERMIT_LEAD_MS 1000

/* Times are Unix milliseconds. */
typedef struct Permit
{
	int32		worker_id;
	int64		from_ms;		/* earlier ones may have been used before */
	int64		renew_ms;		/* from here on, ask for more */
	int64		until_ms;		/* the first that is not permitted */
	int64		patience;		/* steady time until which to wait for from_ms */
} Permit;

/*
 * Draws wait out the lead before they judge the clock to be behind.  Were they
 * to resume ahead of it, each quick restart would push them a lead further.
 * The extra hundredth is for the rounding of the two clocks.
 */
static inline void
permit_start_at(Permit *permit, int64 from_ms)
{
	permit->from_ms = from_ms;
	permit->patience = steady_clock_ms() + PERMIT_LEAD_MS + PERMIT_LEAD_MS / 100;
}

#endif							/* LEAF_TIME_BOUNDS_H */
