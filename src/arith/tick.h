/*-------------------------------------------------------------------------
 *
 * tick.h
 *	  Which time and sequence number the next snowflake ID gets.
 *
 * Pure arithmetic.  A tick is the two in one word, so that a draw is a single
 * compare-and-swap.  Times are Unix milliseconds.
 *
 * A layout's time advances in periods: what users set as its "tick".  An ID
 * carries the first millisecond of its period, and that alone is compared with
 * horizons and leases.  So a period that one of those divides belongs to whoever
 * had its start, and they need not know how long periods are.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TICK_H
#define LEAF_TICK_H

#include <stdbool.h>
#include <stdint.h>

/*
 * No machine draws a million IDs in a millisecond.  A layout with a wider
 * sequence leaves its upper bits zero.  The rest of the word lasts to 2527.
 */
#define TICK_SEQUENCE_BITS 20
#define TICK_MAX_MS ((INT64_C(1) << (64 - TICK_SEQUENCE_BITS)) - 1)

typedef uint64_t Tick;

typedef struct TickRules
{
	int			sequence_bits;	/* at most TICK_SEQUENCE_BITS */
	int32_t		period_ms;
	int32_t		phase_ms;		/* a period's start, modulo its length */
	int64_t		from_ms;		/* periods that start earlier count as full */
	int64_t		max_behind_ms;
	bool		wait_if_behind;
} TickRules;

typedef enum TickResult
{
	TICK_ISSUE,
	TICK_FULL,					/* wait for the clock's next period */
	TICK_BEHIND,				/* wait for the clock to catch up */
	TICK_TOO_FAR_BEHIND,
} TickResult;

extern TickResult tick_decide(const TickRules *rules, Tick last, int64_t now_ms, bool waited, Tick *next);
extern int64_t tick_behind_ms(const TickRules *rules, Tick last, int64_t now_ms);

static inline Tick
tick_make(int64_t ms, int32_t sequence)
{
	return (Tick) ms << TICK_SEQUENCE_BITS | (Tick) sequence;
}

/* The tick after which the period around "ms" is full, at any width. */
static inline Tick
tick_last_of(int64_t ms)
{
	return tick_make(ms + 1, 0) - 1;
}

static inline int64_t
tick_ms(Tick tick)
{
	return (int64_t) (tick >> TICK_SEQUENCE_BITS);
}

static inline int32_t
tick_sequence(Tick tick)
{
	return (int32_t) (tick & ((1 << TICK_SEQUENCE_BITS) - 1));
}

/* The start of the period around "ms" */
static inline int64_t
tick_period_start(const TickRules *rules, int64_t ms)
{
	return ms - (ms + rules->period_ms - rules->phase_ms) % rules->period_ms;
}

/* Can the sequence count on, at this width? */
static inline bool
tick_has_room(Tick tick, int sequence_bits)
{
	return tick_sequence(tick) < (1 << sequence_bits) - 1;
}

#endif							/* LEAF_TICK_H */
