/*-------------------------------------------------------------------------
 *
 * time_bounds.h
 *	  The timestamps that a database may put in snowflake IDs.
 *
 * With a worker ID of its own, a database is bounded by its horizon; with a
 * leased one, by the lease.  The generator sees either as time bounds.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TIME_BOUNDS_H
#define LEAF_TIME_BOUNDS_H

#include "runtime/clock.h"

/*
 * How far ahead of the IDs the horizon is kept, and so how far time bounds may
 * begin ahead of a clock that is right
 */
#define HORIZON_LEAD_MS 1000

/* Times are Unix milliseconds. */
typedef struct TimeBounds
{
	int32		worker_id;
	int64		from_ms;		/* earlier ones may have been used before */
	int64		renew_ms;		/* from here on, ask for more */
	int64		until_ms;		/* the first that is not permitted */
	int64		wait_deadline;	/* steady time until which to wait for from_ms */
} TimeBounds;

/*
 * Draws wait out the lead before they judge the clock to be behind.  Were they
 * to resume ahead of it, each quick restart would push them a lead further.
 * The extra hundredth is for the rounding of the two clocks.
 */
static inline void
bounds_start_at(TimeBounds *bounds, int64 from_ms)
{
	bounds->from_ms = from_ms;
	bounds->wait_deadline = steady_clock_ms() + HORIZON_LEAD_MS + HORIZON_LEAD_MS / 100;
}

#endif							/* LEAF_TIME_BOUNDS_H */
