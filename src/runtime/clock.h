/*-------------------------------------------------------------------------
 *
 * clock.h
 *	  The two clocks that leaf reads.
 *
 * IDs and leases count Unix milliseconds of the wall clock, which may step.
 * Timeouts count on the steady clock, which does not.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLOCK_H
#define LEAF_CLOCK_H

#include <time.h>

#include "datatype/timestamp.h"

/* PostgreSQL's epoch as a Unix time */
#define POSTGRES_EPOCH_MS \
	((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

static inline int64
read_clock_ms(clockid_t clock_id)
{
	struct timespec now;

	clock_gettime(clock_id, &now);
	return (int64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64
wall_clock_ms(void)
{
	return read_clock_ms(CLOCK_REALTIME);
}

static inline int64
steady_clock_ms(void)
{
	return read_clock_ms(CLOCK_MONOTONIC);
}

static inline TimestampTz
timestamp_from_ms(int64 ms)
{
	return (ms - POSTGRES_EPOCH_MS) * 1000;
}

/* The millisecond that contains a timestamp, also before either epoch. */
static inline int64
ms_from_timestamp(TimestampTz timestamp)
{
	return timestamp / 1000 - (timestamp % 1000 < 0) + POSTGRES_EPOCH_MS;
}

#endif							/* LEAF_CLOCK_H */
