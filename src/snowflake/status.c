/*-------------------------------------------------------------------------
 *
 * status.c
 *	  The function behind the snowflake_status view.
 *
 * It must work when drawing does not, since that is when people look.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "snowflake/private.h"

#define STATE_COLUMNS 7

PG_FUNCTION_INFO_V1(snowflake_state);

/* The time in the server's latest ID; 0 if there is none. */
static int64
latest_tick_ms(void)
{
	int64		latest = 0;

	for (size_t i = 0; i < lengthof(leaf_shared->clock.ticks); i++)
	{
		int64		ms = tick_ms(pg_atomic_read_u64(&leaf_shared->clock.ticks[i]));

		latest = Max(latest, ms);
	}
	return latest;
}

static Datum
describe_state(FunctionCallInfo fcinfo, const char *source, const TimeBounds *bounds, int64 horizon_ms)
{
	int64		latest_ms = latest_tick_ms();

	/* Before the first draw of this run, only the bounds tell of past IDs. */
	int64		behind_ms = Max(latest_ms, bounds->from_ms - HORIZON_LEAD_MS) - wall_clock_ms();
	Datum		values[STATE_COLUMNS] = {
		Int32GetDatum(bounds->worker_id),
		CStringGetTextDatum(source),
		TimestampTzGetDatum(timestamp_from_ms(latest_ms)),
		TimestampTzGetDatum(timestamp_from_ms(horizon_ms)),
		TimestampTzGetDatum(timestamp_from_ms(bounds->until_ms)),
		result_interval(Max(behind_ms, 0) * 1000),
		Int64GetDatum((int64) pg_atomic_read_u64(&leaf_shared->clock.clock_steps)),
	};
	bool		nulls[STATE_COLUMNS] = {
		[0] = bounds->worker_id == NO_WORKER_ID,
		[2] = latest_ms == 0,
		[3] = horizon_ms == 0,
		[4] = bounds->until_ms == 0,
	};

	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_state(PG_FUNCTION_ARGS)
{
	bool		usable = cluster_worker_id_is_usable(DEBUG1);
	int64		horizon_ms = horizon_read();
	TimeBounds	bounds;

	shmem_attach();
	if (cluster_worker_id_is_leased())
	{
		if (!usable || !lease_fetch(&bounds))
			bounds = (TimeBounds) {.worker_id = NO_WORKER_ID};
		return describe_state(fcinfo, "allocator", &bounds, horizon_ms);
	}

	bounds = (TimeBounds) {.worker_id = usable ? Max(leaf_worker_id, 0) : NO_WORKER_ID, .from_ms = horizon_ms};
	return describe_state(fcinfo, leaf_worker_id == NO_WORKER_ID ? "default" : "setting", &bounds, horizon_ms);
}
