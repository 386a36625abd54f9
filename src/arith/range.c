/*-------------------------------------------------------------------------
 *
 * range.c
 *	  How large a segment is, and which IDs it holds.
 *
 * Sizing has two halves, because the server that knows how fast a tag is used
 * need not be the one that has its row: growth_wanted() makes a wish, and
 * segment_size() holds it to the row's limits.
 *
 *-------------------------------------------------------------------------
 */
#include "arith/arith.h"

/* The size that would make the next segment last about duration_ms. */
int64_t
growth_wanted(const Growth *growth, int64_t now_ms, int64_t duration_ms)
{
	int64_t		age_ms = now_ms - growth->reserved_at_ms;

	/* The second is fetched early in the first, so their gap says nothing. */
	if (growth->segments < 2)
		return 0;

	/* Likewise after a discard: a segment grows only because IDs were used. */
	if (age_ms < duration_ms && growth->segments - growth->discarded >= 2)
		return growth->size * 2;
	if (age_ms <= duration_ms * 2)
		return growth->size;
	return growth->size / 2;
}

void
growth_record(Growth *growth, int64_t size, int64_t now_ms)
{
	growth->segments++;
	growth->size = size;
	growth->reserved_at_ms = now_ms;
}

/* A size that would pass max_step stays as it was; none is below step. */
int64_t
segment_size(int64_t wanted, int64_t previous, int32_t step, int32_t max_step)
{
	int64_t		size = wanted <= max_step ? wanted : previous;

	if (size > max_step)
		size = max_step;
	return size < step ? step : size;
}

/* The range from max_id that holds count IDs, or all that bigint has left. */
IdRange
range_from(int64_t max_id, int64_t count, Stripe stripe)
{
	IdRange		range = {.start = max_id, .end = INT64_MAX};

	if (count <= (INT64_MAX - max_id) / stripe.increment)
		range.end = max_id + count * stripe.increment;
	return range;
}

static int64_t
distance_to_stripe(int64_t id, Stripe stripe)
{
	return (stripe.offset - id % stripe.increment + stripe.increment) % stripe.increment;
}

/* How many of a range's integers are in the stripe. */
int64_t
range_count(IdRange range, Stripe stripe)
{
	int64_t		room = range.end - range.start - distance_to_stripe(range.start, stripe);

	return room > 0 ? (room - 1) / stripe.increment + 1 : 0;
}

/* The lowest of them, given that there is one. */
int64_t
range_first(IdRange range, Stripe stripe)
{
	return range.start + distance_to_stripe(range.start, stripe);
}
