/*-------------------------------------------------------------------------
 *
 * generator.c
 *	  snowflake_next_id() and snowflake_reset_clock().
 *
 * The whole server shares one tick among layouts that have the same periods and
 * sequence width.  Epoch and worker ID are applied only when a tick becomes an
 * ID, so databases cannot collide with each other even if they have the same
 * worker ID.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "snowflake/private.h"

/* The clock may be corrected during a long sleep. */
#define MAX_SLEEP_MS 100

PG_FUNCTION_INFO_V1(snowflake_next_id);
PG_FUNCTION_INFO_V1(snowflake_reset_clock);

int64		snowflake_last_id = -1;

/* This backend's copy of its bounds, and the versions for which they hold */
static TimeBounds bounds;
static uint64 bounds_cache_version;
static uint64 bounds_version;

/* A join that revokes the bounds after we have read its settings brings us back. */
static pg_noinline void
drop_bounds(void)
{
	uint64		shared_version;
	uint64		local_version;

	shmem_attach();
	shared_version = pg_atomic_read_u64(&leaf_shared->clock.bounds_version);
	pg_read_barrier();
	cluster_worker_id_is_usable(ERROR);
	local_version = cache_version;
	cluster_check_draw(NULL);

	bounds = (TimeBounds) {0};
	bounds_cache_version = local_version;
	bounds_version = shared_version;
}

static inline bool
bounds_are_revoked(void)
{
	return bounds_cache_version != cache_version ||
		bounds_version != pg_atomic_read_u64(&leaf_shared->clock.bounds_version);
}

/* Get bounds for "ms"; false if they begin later. */
static pg_noinline bool
renew_bounds(const Layout *layout, int64 ms)
{
	bool		leased = cluster_worker_id_is_leased();
	int32		lowest_id = leased ? 1 : Max(leaf_worker_id, 0);
	TimeBounds	renewed;
	int64		remaining;

	if (lowest_id > layout_max_worker(layout))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("worker ID %d is too wide for snowflake layout \"%s\"",
					   lowest_id, layout_to_cstring(layout)),
				errdetail("Its %d worker bits hold IDs up to %d.",
						  layout->worker_bits, layout_max_worker(layout)),
				errhint("Change leaf.worker_id, or use a layout with more worker bits."));

	if (leased)
		renewed = lease_bounds(ms, layout_max_worker(layout));
	else
	{
		renewed = horizon_bounds(ms);
		renewed.worker_id = lowest_id;
	}

	while ((remaining = Min(renewed.from_ms - wall_clock_ms(), renewed.wait_deadline - steady_clock_ms())) > 0)
		sleep_on_latch(remaining, LEAF_WAIT_CLOCK);
	bounds = renewed;
	return bounds.from_ms <= ms && ms < bounds.until_ms;
}

/* Read the clock, and count it if it has stepped back since any draw did. */
static inline int64
observe_clock(void)
{
	uint64		previous = pg_atomic_read_u64(&leaf_shared->clock.last_clock_ms);
	uint64		now = wall_clock_ms();

	if (unlikely(now != previous) &&
		pg_atomic_compare_exchange_u64(&leaf_shared->clock.last_clock_ms, &previous, now) && now < previous)
		pg_atomic_fetch_add_u64(&leaf_shared->clock.clock_steps, 1);
	return (int64) now;
}

static pg_noinline void
report_outside_layout(const Layout *layout, int64 ms)
{
	if (ms < layout->epoch_ms)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("epoch of snowflake layout \"%s\" is in the future", layout_to_cstring(layout)));
	ereport(ERROR,
			errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("snowflake layout \"%s\" is exhausted", layout_to_cstring(layout)),
			errdetail("Its time field ran out at %s.", timestamptz_to_str(timestamp_from_ms(layout_end_ms(layout)))));
}

/* Sleep or fail, as a result other than TICK_ISSUE demands. */
static void
wait_or_fail(TickResult result, const TickRules *rules, Tick last, int64 now)
{
	int64		behind_ms = tick_behind_ms(rules, last, now);
	int64		whole_ms_left = tick_period_start(rules, now) + rules->period_ms - now - 1;

	if (result == TICK_TOO_FAR_BEHIND)
		ereport(ERROR,
				errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("clock is %.3f s behind the last snowflake ID", (double) behind_ms / 1000),
				errdetail("leaf.max_clock_rollback allows %.3f s.", leaf_max_clock_rollback / 1000.0),
				errhint("Correct the clock. If it is right now and was ahead before, a superuser can call snowflake_reset_clock() in this database."));

	if (result == TICK_BEHIND)
		sleep_on_latch(Min(behind_ms, MAX_SLEEP_MS), LEAF_WAIT_CLOCK);
	else if (whole_ms_left > 0)
		sleep_on_latch(Min(whole_ms_left, MAX_SLEEP_MS), LEAF_WAIT_CLOCK);
	else
		sleep_until_next_millisecond();
}

static inline bool
bounds_cover(const Layout *layout, int64 ms)
{
	return ms < bounds.renew_ms && bounds.worker_id <= layout_max_worker(layout);
}

/*
 * After renewing the bounds we go on with the time that they were renewed for.
 * A fresh reading could be past them again, for ever if the disk is slow enough.
 */
static pg_noinline Tick
draw_tick(const Layout *layout)
{
	int32		period_ms = layout_tick_ms(layout);
	TickRules	rules = {
		.sequence_bits = Min(layout->sequence_bits, TICK_SEQUENCE_BITS),
		.period_ms = period_ms,
		.phase_ms = (int32) ((layout->epoch_ms % period_ms + period_ms) % period_ms),
		.max_behind_ms = leaf_max_clock_rollback,
		.wait_if_behind = leaf_on_clock_rollback == CLOCK_POLICY_WAIT,
	};
	pg_atomic_uint64 *shared_tick = period_ms == 1 ? &leaf_shared->clock.ticks[rules.sequence_bits] : coarse_tick(&rules);
	Tick		waited_on = 0;
	int64		waited_until = PG_INT64_MAX;

	for (;;)
	{
		uint64		last = pg_atomic_read_u64(shared_tick);
		int64		now = observe_clock();
		TickResult	result;
		Tick		next;

		rules.from_ms = bounds.from_ms;
		result = tick_decide(&rules, last, now, last == waited_on && now >= waited_until, &next);

		if (unlikely(result != TICK_ISSUE))
		{
			waited_on = last;
			waited_until = tick_period_start(&rules, now) + period_ms;
			wait_or_fail(result, &rules, last, now);
			if (bounds_are_revoked())
				drop_bounds();
		}
		else if (unlikely(!layout_holds_time(layout, tick_ms(next))))
			report_outside_layout(layout, tick_ms(next));
		else if ((likely(bounds_cover(layout, tick_ms(next))) || renew_bounds(layout, tick_ms(next))) &&
				 likely(pg_atomic_compare_exchange_u64(shared_tick, &last, next)))
			return next;
		else if (bounds_are_revoked())
			drop_bounds();
	}
}

/* The commonest case of draw_tick(): room in this millisecond, at the first try. */
static inline bool
draw_tick_quickly(const Layout *layout, Tick *tick)
{
	int			sequence_bits = Min(layout->sequence_bits, TICK_SEQUENCE_BITS);
	pg_atomic_uint64 *shared_tick = &leaf_shared->clock.ticks[sequence_bits];
	uint64		last;
	int64		now;

	if (layout_tick_ms(layout) != 1)
		return false;

	last = pg_atomic_read_u64(shared_tick);
	now = observe_clock();
	*tick = last + 1;
	return tick_ms(last) == now && tick_has_room(last, sequence_bits) &&
		now >= bounds.from_ms && bounds_cover(layout, now) && layout_holds_time(layout, now) &&
		pg_atomic_compare_exchange_u64(shared_tick, &last, *tick);
}

Datum
snowflake_next_id(PG_FUNCTION_ARGS)
{
	const Layout *layout = &layout_default;
	Tick		tick;

	if (PG_NARGS() > 0)
	{
		if (unlikely(PG_ARGISNULL(0)))
			report_null_argument("layout");
		layout = PG_GETARG_LAYOUT(0);
	}

	cluster_notice_promotion();
	if (unlikely(bounds_are_revoked()))
		drop_bounds();
	if (unlikely(XactReadOnly) && !cluster_has_allocator())
		PreventCommandIfReadOnly("snowflake_next_id()");

	if (unlikely(!draw_tick_quickly(layout, &tick)))
		tick = draw_tick(layout);
	snowflake_last_id = layout_pack(layout, tick_ms(tick), bounds.worker_id, tick_sequence(tick));
	PG_RETURN_INT64(snowflake_last_id);
}

/* Only a tick that is ahead moves, so a needless reset repeats nothing. */
static void
reset_tick(pg_atomic_uint64 *shared_tick)
{
	uint64		last = pg_atomic_read_u64(shared_tick);
	int64		now;

	while (tick_ms(last) > (now = wall_clock_ms()) &&
		   !pg_atomic_compare_exchange_u64(shared_tick, &last, tick_last_of(now)))
		continue;
}

/*
 * Other databases that drew from the wrong clock lower their horizons at
 * their next draw, when they notice the new count of resets.  Backends must
 * give up the old horizons by then, even if the rest of this function fails.
 */
Datum
snowflake_reset_clock(PG_FUNCTION_ARGS)
{
	if (!superuser())
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to reset the snowflake clock"));
	shmem_attach();

	for (size_t i = 0; i < lengthof(leaf_shared->clock.ticks); i++)
		reset_tick(&leaf_shared->clock.ticks[i]);
	reset_tick(&leaf_shared->clock.uuid_tick);
	pg_atomic_fetch_add_u64(&leaf_shared->clock.clock_resets, 1);
	pg_atomic_fetch_add_u64(&leaf_shared->clock.bounds_version, 1);

	lease_reset();
	if (!RecoveryInProgress())
		horizon_reset();
	pg_atomic_fetch_add_u64(&leaf_shared->clock.bounds_version, 1);
	PG_RETURN_VOID();
}
