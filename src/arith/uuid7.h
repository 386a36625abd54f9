/*-------------------------------------------------------------------------
 *
 * uuid7.h
 *	  The bits of a version 7 UUID, as RFC 9562 arranges them.
 *
 * From the top: 48 bits of Unix milliseconds, 4 of version, 12 that the RFC
 * calls rand_a, 2 of variant, and 62 that it calls rand_b.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_UUID7_H
#define LEAF_UUID7_H

#include <stdbool.h>
#include <stdint.h>

#include "arith/tick.h"

#define UUID7_MAX_MS ((INT64_C(1) << 48) - 1)
#define UUID7_A_BITS 12
#define UUID7_B_BITS 62

/* What a tick leaves of rand_b */
#define UUID7_RANDOM_BITS (UUID7_A_BITS + UUID7_B_BITS - TICK_SEQUENCE_BITS)

/* UUIDs sort as these two do, one after the other. */
typedef struct UuidHalves
{
	uint64_t	high;
	uint64_t	low;
} UuidHalves;

/* Upper bits of rand_b that do not fit are ignored. */
static inline UuidHalves
uuid7_pack(int64_t ms, uint32_t rand_a, uint64_t rand_b)
{
	return (UuidHalves) {
		.high = (uint64_t) ms << 16 | 7 << UUID7_A_BITS | rand_a,
		.low = UINT64_C(2) << UUID7_B_BITS | (rand_b & ((UINT64_C(1) << UUID7_B_BITS) - 1)),
	};
}

/* The sequence becomes the RFC's counter, so UUIDs sort as their ticks do. */
static inline UuidHalves
uuid7_from_tick(Tick tick, uint64_t random)
{
	uint64_t	counter = tick_sequence(tick);

	return uuid7_pack(tick_ms(tick), counter >> (TICK_SEQUENCE_BITS - UUID7_A_BITS),
					  counter << UUID7_RANDOM_BITS | (random & ((UINT64_C(1) << UUID7_RANDOM_BITS) - 1)));
}

/*
 * The tick of the next UUID.  Random bits keep UUIDs unique, so there is no
 * reason to wait for the clock: a counter that overflows carries into the time.
 */
static inline Tick
uuid7_next_tick(Tick last, int64_t now_ms)
{
	return tick_ms(last) < now_ms ? tick_make(now_ms, 0) : last + 1;
}

/* False for a UUID of another version or variant. */
static inline bool
uuid7_time(UuidHalves uuid, int64_t *ms)
{
	*ms = (int64_t) (uuid.high >> 16);
	return (uuid.high >> UUID7_A_BITS & 15) == 7 && uuid.low >> UUID7_B_BITS == 2;
}

#endif							/* LEAF_UUID7_H */
