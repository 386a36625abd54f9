/*-------------------------------------------------------------------------
 *
 * tick.c
 *	  Which time and sequence number the next snowflake ID gets.
 *
 *-------------------------------------------------------------------------
 */
#include "arith/arith.h"

/* A tick that marks its period as full may have any millisecond of it. */
static Tick
effective_last(const TickRules *rules, Tick last)
{
	if (tick_ms(last) < rules->from_ms)
		last = tick_last_of(rules->from_ms - 1);
	return last - tick_make(tick_ms(last) - tick_period_start(rules, tick_ms(last)), 0);
}

/*
 * Where a period's sequence starts.
 *
 * From zero, sparse IDs would all share their low bits and fall in one shard.
 * Counting on from the last would do no better for two columns that take
 * turns.  So we scatter the start over the lowest quarter, unless the load
 * needs the room.
 */
static int32_t
first_sequence(const TickRules *rules, Tick last, int64_t start_ms)
{
	int			sequence_bits = rules->sequence_bits;
	int32_t		capacity = 1 << sequence_bits;
	uint64_t	hash = (uint64_t) start_ms;

	if (sequence_bits <= 2 || (tick_ms(last) == start_ms - rules->period_ms && tick_sequence(last) >= capacity / 2))
		return 0;

	for (int round = 0; round < 3; round++)
		hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
	return (int32_t) (hash >> (64 - (sequence_bits - 2)));
}

/* How far the clock is behind the last ID's time; negative if it is ahead. */
int64_t
tick_behind_ms(const TickRules *rules, Tick last, int64_t now_ms)
{
	return tick_ms(effective_last(rules, last)) - now_ms;
}

/*
 * Decide what follows the last tick.  The clock must have been read after
 * that tick, or a newer one would look like a clock that went back.
 *
 * "waited" says that the same tick was found full in an earlier period of the
 * clock.  Only then does time move on without the clock, and so by no more than
 * one period for each real one: the clock never falls further behind.  Within a
 * long period the distance varies, and must not pass the limit by our doing.
 */
TickResult
tick_decide(const TickRules *rules, Tick last, int64_t now_ms, bool waited, Tick *next)
{
	int64_t		behind_ms = tick_behind_ms(rules, last, now_ms);

	if (behind_ms <= -rules->period_ms)
	{
		int64_t		start_ms = tick_period_start(rules, now_ms);

		*next = tick_make(start_ms, first_sequence(rules, last, start_ms));
		return TICK_ISSUE;
	}
	if (behind_ms > rules->max_behind_ms)
		return TICK_TOO_FAR_BEHIND;
	if (behind_ms > 0 && rules->wait_if_behind)
		return TICK_BEHIND;

	last = effective_last(rules, last);
	if (tick_has_room(last, rules->sequence_bits))
		*next = last + 1;
	else if (behind_ms > 0 && waited && behind_ms + rules->period_ms <= rules->max_behind_ms)
		*next = tick_make(tick_ms(last) + rules->period_ms, 0);
	else
		return TICK_FULL;
	return TICK_ISSUE;
}
