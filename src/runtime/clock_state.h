/*-------------------------------------------------------------------------
 *
 * clock_state.h
 *	  What a server's time-ordered generators share, across all its databases.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLOCK_STATE_H
#define LEAF_CLOCK_STATE_H

#include "port/atomics.h"

#include "arith/tick.h"

/*
 * Layouts that count milliseconds have a tick for each sequence width.  The
 * others get one of those that follow when they are first used.
 */
#define FINE_TICKS		(TICK_SEQUENCE_BITS + 1)
#define COARSE_TICKS	4096

typedef struct ClockState
{
	pg_atomic_uint64 bounds_version;	/* raised to revoke backends' copies */
	pg_atomic_uint64 clock_resets;
	pg_atomic_uint64 last_clock_ms; /* what the clock last read in a draw */
	pg_atomic_uint64 clock_steps;
	pg_atomic_uint64 uuid_tick;
	pg_atomic_uint64 ticks[FINE_TICKS + COARSE_TICKS];
	pg_atomic_uint32 coarse_keys[COARSE_TICKS]; /* whose each is; 0 if free */
} ClockState;

static inline void
clock_state_init(ClockState *clock)
{
	pg_atomic_init_u64(&clock->bounds_version, 1);
	pg_atomic_init_u64(&clock->clock_resets, 0);
	pg_atomic_init_u64(&clock->last_clock_ms, 0);
	pg_atomic_init_u64(&clock->clock_steps, 0);
	pg_atomic_init_u64(&clock->uuid_tick, 0);
	for (size_t i = 0; i < lengthof(clock->ticks); i++)
		pg_atomic_init_u64(&clock->ticks[i], 0);
	for (size_t i = 0; i < lengthof(clock->coarse_keys); i++)
		pg_atomic_init_u32(&clock->coarse_keys[i], 0);
}

#endif							/* LEAF_CLOCK_STATE_H */
