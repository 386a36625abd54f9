/*-------------------------------------------------------------------------
 *
 * tick.c
 *	  Properties of the clock decisions, under clocks that misbehave.
 *
 *-------------------------------------------------------------------------
 */
#include "check.h"
#include "arith/arith.h"

#define CASES 200000
#define HISTORIES 1000
#define STEPS 2000

#define CASE_FORMAT "%d bits, from %" PRId64 ", limit %" PRId64 ", wait %d, last %" PRId64 ":%d, clock %" PRId64
#define CASE_ARGS(c) \
	(c).rules.sequence_bits, (c).rules.from_ms, (c).rules.max_behind_ms, (c).rules.wait_if_behind, \
	tick_ms((c).last), tick_sequence((c).last), (c).now_ms

/* A generator and its clock, as one caller sees them */
typedef struct Case
{
	TickRules	rules;
	Tick		last;
	int64_t		now_ms;
	int64_t		full_since;		/* when "last" was found full, or 0 */
} Case;

static int32_t
capacity(const Case *c)
{
	return 1 << c->rules.sequence_bits;
}

/* An unused generator of at most so many bits, at any time */
static Case
fresh_case(int max_bits)
{
	Case		c = {0};

	c.rules.sequence_bits = random_edgy(0, max_bits);
	c.rules.period_ms = 1;
	c.rules.max_behind_ms = random_edgy(0, 20);
	c.rules.wait_if_behind = one_in(2);
	c.now_ms = random_edgy(1000000, TICK_MAX_MS - 1000000);
	return c;
}

/* The last tick, and at times a horizon, lie on either side of the clock. */
static Case
random_case(void)
{
	Case		c = fresh_case(TICK_SEQUENCE_BITS);

	c.last = tick_make(c.now_ms + random_between(-5, 25), random_edgy(0, capacity(&c) - 1));
	if (one_in(3))
		c.rules.from_ms = c.now_ms + random_between(-5, 25);
	if (one_in(2))
		c.full_since = c.now_ms - 1;
	return c;
}

/* The latest millisecond that an ID may have used */
static int64_t
used_ms(const Case *c)
{
	return tick_ms(c->last) >= c->rules.from_ms ? tick_ms(c->last) : c->rules.from_ms - 1;
}

static TickResult
attempt(Case *c)
{
	bool		waited = c->full_since != 0 && tick_period_start(&c->rules, c->now_ms) > c->full_since;
	Tick		next;
	TickResult	result = tick_decide(&c->rules, c->last, c->now_ms, waited, &next);

	if (result == TICK_ISSUE)
		c->last = next;
	c->full_since = result == TICK_FULL ? c->now_ms : 0;
	return result;
}

/* Draw all that this reading of the clock allows, and return how many. */
static int32_t
drain(Case *c)
{
	int32_t		drawn = 0;

	while (drawn <= 2 * capacity(c) && attempt(c) == TICK_ISSUE)
		drawn++;
	return drawn;
}

static void
verdict_follows_the_policy(void)
{
	Case		c = random_case();
	Case		after = c;
	int64_t		behind_ms = used_ms(&c) - c.now_ms;
	TickResult	result = attempt(&after);

	CHECK(tick_behind_ms(&c.rules, c.last, c.now_ms) == behind_ms, CASE_FORMAT, CASE_ARGS(c));
	if (behind_ms > c.rules.max_behind_ms)
		CHECK(result == TICK_TOO_FAR_BEHIND, CASE_FORMAT, CASE_ARGS(c));
	else if (behind_ms > 0 && c.rules.wait_if_behind)
		CHECK(result == TICK_BEHIND, CASE_FORMAT, CASE_ARGS(c));
	else
		CHECK(result == TICK_ISSUE || result == TICK_FULL, CASE_FORMAT, CASE_ARGS(c));
}

static void
only_a_full_millisecond_stalls(void)
{
	Case		c = random_case();
	Case		after = c;

	if (attempt(&after) != TICK_FULL)
		return;
	CHECK(used_ms(&c) >= c.now_ms &&
		  (tick_ms(c.last) < c.rules.from_ms || tick_sequence(c.last) == capacity(&c) - 1),
		  CASE_FORMAT, CASE_ARGS(c));

	/* A clock that has just caught up must pass that millisecond, too. */
	after.now_ms += used_ms(&c) == c.now_ms + 1 ? 2 : 1;
	CHECK(attempt(&after) == TICK_ISSUE, "still stalled after " CASE_FORMAT, CASE_ARGS(c));
}

static void
time_is_the_clocks_unless_that_is_behind(void)
{
	Case		c = random_case();
	Case		after = c;

	if (attempt(&after) != TICK_ISSUE)
		return;
	if (c.now_ms >= used_ms(&c))
		CHECK(tick_ms(after.last) == c.now_ms, CASE_FORMAT, CASE_ARGS(c));
	else
		CHECK(tick_ms(after.last) <= used_ms(&c) + (c.full_since != 0), CASE_FORMAT, CASE_ARGS(c));
}

/* A restart forgets the last tick, and knows only a horizon beyond it. */
static void
ticks_rise_through_steps_and_restarts(void)
{
	Case		c = fresh_case(one_in(4) ? TICK_SEQUENCE_BITS : 4);
	Tick		highest = 0;

	for (int step = 0; step < STEPS; step++)
	{
		if (one_in(8))
			c.now_ms += one_in(20) ? random_between(-30, 30) : 1;
		if (highest != 0 && one_in(200))
		{
			c.rules.from_ms = tick_ms(highest) + random_between(1, 10);
			c.last = 0;
		}
		if (attempt(&c) != TICK_ISSUE)
			continue;
		CHECK(c.last > highest && tick_ms(c.last) >= c.rules.from_ms && tick_sequence(c.last) < capacity(&c),
			  CASE_FORMAT, CASE_ARGS(c));
		highest = c.last;
	}
}

/* Only the first millisecond gives up some room for the sake of shards. */
static void
full_load_fills_each_millisecond_and_no_other(void)
{
	Case		c = fresh_case(12);

	CHECK(drain(&c) >= capacity(&c) * 3 / 4, CASE_FORMAT, CASE_ARGS(c));
	for (int ms = 0; ms < 5; ms++)
	{
		c.now_ms++;
		CHECK(drain(&c) == capacity(&c) && tick_ms(c.last) == c.now_ms, CASE_FORMAT, CASE_ARGS(c));
	}
}

static void
full_load_keeps_pace_with_a_clock_set_back(void)
{
	Case		c = fresh_case(8);
	int64_t		lead_ms = random_edgy(2, 10000);

	c.rules.max_behind_ms = lead_ms;
	c.rules.wait_if_behind = false;
	drain(&c);
	c.now_ms -= lead_ms;
	CHECK(drain(&c) == 0, CASE_FORMAT, CASE_ARGS(c));
	for (int ms = 0; ms < 50; ms++)
	{
		c.now_ms++;
		CHECK(drain(&c) > 0 && tick_ms(c.last) <= c.now_ms + lead_ms, CASE_FORMAT, CASE_ARGS(c));
	}
}

/*
 * A timer draws one ID for each of a few columns.  Every column must spread
 * over any 2^k shards, for k up to two less than the sequence's bits.  By
 * chance a shard is off by half less than once in 10^11 times.
 */
static void
sparse_ticks_spread_over_shards(void)
{
	enum
	{
		MAX_SHARD_BITS = 10, PER_SHARD = 256
	};
	static const int64_t periods_ms[] = {1, 2, 16, 1000, 1024, 60000};
	Case		c = fresh_case(0);
	int			shard_bits = random_edgy(1, MAX_SHARD_BITS);
	int			shards = 1 << shard_bits;
	int			columns = random_between(1, 2);
	int64_t		period_ms = RANDOM_ELEMENT(periods_ms);
	int			counts[1 << MAX_SHARD_BITS] = {0};

	c.rules.sequence_bits = random_edgy(shard_bits + 2, TICK_SEQUENCE_BITS);
	c.now_ms /= 2;
	for (int row = 0; row < shards * PER_SHARD; row++)
	{
		c.now_ms += period_ms;
		for (int column = 0; column < columns; column++)
			CHECK(attempt(&c) == TICK_ISSUE, CASE_FORMAT, CASE_ARGS(c));
		counts[tick_sequence(c.last) % shards]++;
	}
	for (int shard = 0; shard < shards; shard++)
		CHECK(abs(counts[shard] - PER_SHARD) < PER_SHARD / 2,
			  "shard %d of %d has %d IDs, one every %" PRId64 " ms, " CASE_FORMAT,
			  shard, shards, counts[shard], period_ms, CASE_ARGS(c));
}

/* The same with periods of any length and phase */
static Case
coarse_case(int max_bits)
{
	Case		c = fresh_case(max_bits);

	c.rules.period_ms = random_edgy(2, 1000);
	c.rules.phase_ms = random_edgy(0, c.rules.period_ms - 1);
	c.rules.max_behind_ms = random_edgy(0, 5 * c.rules.period_ms);
	c.now_ms = c.now_ms / 2 + 100000000;
	c.last = tick_last_of(c.now_ms);
	return c;
}

#define COARSE_FORMAT "period %d, phase %d, " CASE_FORMAT
#define COARSE_ARGS(c) (c).rules.period_ms, (c).rules.phase_ms, CASE_ARGS(c)

/* The horizon or lease of a restart may begin anywhere within a period. */
static void
coarse_ticks_rise_through_steps_and_restarts(void)
{
	Case		c = coarse_case(3);
	int64_t		period = c.rules.period_ms;
	Tick		highest = 0;

	for (int step = 0; step < STEPS; step++)
	{
		if (one_in(4))
			c.now_ms += one_in(30) ? random_between(-4 * period, 4 * period) : random_between(0, period / 2);
		if (highest != 0 && one_in(100))
		{
			c.rules.from_ms = tick_ms(highest) + random_edgy(1, 1000);
			c.last = tick_last_of(c.now_ms);
		}
		if (attempt(&c) != TICK_ISSUE)
			continue;
		CHECK(c.last > highest && tick_ms(c.last) >= c.rules.from_ms && tick_sequence(c.last) < capacity(&c) &&
			  tick_ms(c.last) % period == c.rules.phase_ms, COARSE_FORMAT, COARSE_ARGS(c));
		CHECK(tick_ms(c.last) > c.now_ms - period && tick_ms(c.last) <= c.now_ms + c.rules.max_behind_ms,
			  COARSE_FORMAT, COARSE_ARGS(c));
		highest = c.last;
	}
}

static void
full_load_fills_each_period_and_no_other(void)
{
	Case		c = coarse_case(8);

	CHECK(drain(&c) == 0, "the first period was used, " COARSE_FORMAT, COARSE_ARGS(c));
	for (int round = 0; round < 5; round++)
	{
		int64_t		start_ms = tick_period_start(&c.rules, c.now_ms) + c.rules.period_ms;

		c.now_ms = start_ms - 1;
		CHECK(attempt(&c) == TICK_FULL, COARSE_FORMAT, COARSE_ARGS(c));
		c.now_ms = start_ms + random_edgy(0, c.rules.period_ms - 1);
		CHECK(drain(&c) >= (round == 0 ? capacity(&c) * 3 / 4 : capacity(&c)) && tick_ms(c.last) == start_ms,
			  COARSE_FORMAT, COARSE_ARGS(c));
	}
}

/* A step that is within the limit must not grow into one that is not. */
static void
full_load_never_takes_a_period_past_the_limit(void)
{
	Case		c = coarse_case(2);

	c.rules.wait_if_behind = false;
	c.now_ms += c.rules.period_ms;
	drain(&c);
	c.now_ms = tick_ms(c.last) - random_edgy(0, c.rules.max_behind_ms);
	for (int step = 0; step < 100; step++)
	{
		drain(&c);
		CHECK(attempt(&c) == TICK_FULL, COARSE_FORMAT, COARSE_ARGS(c));
		c.now_ms += random_between(1, c.rules.period_ms / 2);
	}
}

int
main(void)
{
	PROPERTY(verdict_follows_the_policy, CASES);
	PROPERTY(only_a_full_millisecond_stalls, CASES);
	PROPERTY(time_is_the_clocks_unless_that_is_behind, CASES);
	PROPERTY(ticks_rise_through_steps_and_restarts, HISTORIES);
	PROPERTY(full_load_fills_each_millisecond_and_no_other, HISTORIES);
	PROPERTY(full_load_keeps_pace_with_a_clock_set_back, HISTORIES);
	PROPERTY(sparse_ticks_spread_over_shards, 100);
	PROPERTY(coarse_ticks_rise_through_steps_and_restarts, HISTORIES);
	PROPERTY(full_load_fills_each_period_and_no_other, HISTORIES);
	PROPERTY(full_load_never_takes_a_period_past_the_limit, HISTORIES);
	return done_testing();
}
