/*-------------------------------------------------------------------------
 *
 * coarse.c
 *	  The shared ticks of layouts whose periods are longer than a millisecond.
 *
 * Layouts can share a tick only if their periods begin and end together.  There
 * are too many kinds to give each a fixed place, so they claim places in a hash
 * table.  A place is never given up, and so needs no lock.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "arith/arith.h"
#include "runtime/runtime.h"
#include "snowflake/private.h"

static int
find_or_claim(uint32 key)
{
	for (uint32 probe = 0; probe < COARSE_TICKS; probe++)
	{
		int			place = (int) ((murmurhash32(key) + probe) % COARSE_TICKS);
		pg_atomic_uint32 *shared_key = &leaf_shared->clock.coarse_keys[place];
		uint32		found = pg_atomic_read_u32(shared_key);

		if ((found == 0 && pg_atomic_compare_exchange_u32(shared_key, &found, key)) || found == key)
			return place;
	}
	ereport(ERROR,
			errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("too many different snowflake layouts have a tick longer than 1ms"),
			errdetail("A server can draw from %d of them between restarts.", COARSE_TICKS));
}

/*
 * The period in which a tick is first used counts as full.  A restart or a
 * failover can be quicker than a period, and the horizon covers only this
 * database: another with the same worker ID may have drawn in it.
 */
pg_atomic_uint64 *
coarse_tick(const TickRules *rules)
{
	uint32		key = (rules->period_ms * LAYOUT_MAX_TICK_MS + rules->phase_ms) * FINE_TICKS + rules->sequence_bits;
	pg_atomic_uint64 *tick = &leaf_shared->clock.ticks[FINE_TICKS + find_or_claim(key)];
	uint64		unused = 0;

	if (unlikely(pg_atomic_read_u64(tick) == unused))
		pg_atomic_compare_exchange_u64(tick, &unused, tick_last_of(wall_clock_ms()));
	return tick;
}
