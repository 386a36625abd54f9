/*-------------------------------------------------------------------------
 *
 * uuid7.c
 *	  Properties of version 7 UUIDs.
 *
 *-------------------------------------------------------------------------
 */
#include "check.h"
#include "arith/arith.h"

/* Appendix A.6 of RFC 9562 */
static void
the_rfcs_example_is_packed(void)
{
	UuidHalves	uuid = uuid7_pack(1645557742000, 0xCC3, 0x18C4DC0C0C07398F);

	CHECK(uuid.high == 0x017F22E279B07CC3 && uuid.low == 0x98C4DC0C0C07398F,
		  "%" PRIx64 " %" PRIx64, uuid.high, uuid.low);
}

static void
the_next_is_greater_whatever_the_clock_and_the_random_bits(void)
{
	int64_t		ms = random_edgy(10, TICK_MAX_MS - 10);
	int64_t		now_ms = ms + random_between(-2, 2);
	Tick		last = tick_make(ms, random_edgy(0, (1 << random_edgy(1, TICK_SEQUENCE_BITS)) - 1));
	UuidHalves	a = uuid7_from_tick(last, one_in(2) ? UINT64_MAX : random_bits());
	UuidHalves	b = uuid7_from_tick(uuid7_next_tick(last, now_ms, random_bits), one_in(2) ? 0 : random_bits());
	int64_t		time;

	CHECK(b.high != a.high ? b.high > a.high : b.low > a.low, "tick %" PRIx64 ", clock %" PRId64, last, now_ms);
	CHECK(uuid7_time(b, &time) && time == (now_ms > ms ? now_ms : ms + (last == tick_last_of(ms))),
		  "tick %" PRIx64 ", clock %" PRId64, last, now_ms);
}

static void
a_counter_starts_anywhere_in_its_lower_half(void)
{
	int32_t		set = 0;
	int32_t		clear = 0;

	for (int i = 0; i < 100; i++)
	{
		int32_t		start = tick_sequence(uuid7_next_tick(0, 1, random_bits));

		set |= start;
		clear |= ~start;
	}
	CHECK(set == (1 << (TICK_SEQUENCE_BITS - 1)) - 1 && clear == -1, "set %x, clear %x", set, clear);
}

int
main(void)
{
	PROPERTY(the_rfcs_example_is_packed, 1);
	PROPERTY(the_next_is_greater_whatever_the_clock_and_the_random_bits, 200000);
	PROPERTY(a_counter_starts_anywhere_in_its_lower_half, 1);
	return done_testing();
}
