/*-------------------------------------------------------------------------
 *
 * uuid.c
 *	  Version 7 UUIDs.
 *
 * They need no worker ID and nothing on disk, so they work on standbys and in
 * parallel workers.  One shared tick keeps them in order while the server runs.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "format/private.h"
#include "runtime/runtime.h"

PG_FUNCTION_INFO_V1(leaf_uuidv7);
PG_FUNCTION_INFO_V1(leaf_uuidv7_at);
PG_FUNCTION_INFO_V1(leaf_uuid_timestamp);
PG_FUNCTION_INFO_V1(leaf_uuid_min);

/*
 * pg_strong_random() costs far more by the call than by the byte, so we fetch
 * ahead.  Only SQL functions come here, never the postmaster: a new process
 * cannot inherit a filled pool.
 */
static inline uint64_t
strong_random_bits(void)
{
	static uint64 pool[512];
	static int	remaining;

	if (unlikely(remaining == 0))
	{
		if (!pg_strong_random(pool, sizeof(pool)))
			ereport(ERROR,
					errcode(ERRCODE_INTERNAL_ERROR),
					errmsg("could not generate random values"));
		remaining = lengthof(pool);
	}
	return pool[--remaining];
}

static void
check_time(int64 ms)
{
	if (ms < 0 || ms > UUID7_MAX_MS)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time is out of range for a version 7 UUID"),
				errdetail("It holds times from 1970 to the year 10889."));
}

Datum
leaf_uuidv7(PG_FUNCTION_ARGS)
{
	int64		now = wall_clock_ms();
	uint64		last;
	Tick		next;

	shmem_attach();
	last = pg_atomic_read_u64(&leaf_shared->clock.uuid_tick);
	do
		next = uuid7_next_tick(last, now, strong_random_bits);
	while (!pg_atomic_compare_exchange_u64(&leaf_shared->clock.uuid_tick, &last, next));

	return uuid_datum(uuid7_from_tick(next, strong_random_bits()));
}

/* The millisecond's fraction fills rand_a, so these sort as their times do. */
Datum
leaf_uuidv7_at(PG_FUNCTION_ARGS)
{
	TimestampTz at = PG_GETARG_TIMESTAMPTZ(0);
	int64		ms = ms_from_timestamp(at);

	check_time(ms);
	return uuid_datum(uuid7_pack(ms, ((at - timestamp_from_ms(ms)) << UUID7_A_BITS) / 1000, strong_random_bits()));
}

Datum
leaf_uuid_timestamp(PG_FUNCTION_ARGS)
{
	int64_t		ms;

	if (!uuid7_time(uuid_halves(PG_GETARG_UUID_P(0)), &ms))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(timestamp_from_ms(ms));
}

/* Like snowflake_min_id(), it serves as a lower bound for any earlier time. */
Datum
leaf_uuid_min(PG_FUNCTION_ARGS)
{
	int64		ms = Max(ms_from_timestamp(PG_GETARG_TIMESTAMPTZ(0)), 0);

	check_time(ms);
	return uuid_datum(uuid7_pack(ms, 0, 0));
}
