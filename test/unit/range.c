/*-------------------------------------------------------------------------
 *
 * range.c
 *	  Properties of the step rule, and of ranges and stripes.
 *
 *-------------------------------------------------------------------------
 */
#include "check.h"
#include "arith/arith.h"

#define CASES 200000

#define RANGE_FORMAT "[%" PRId64 ",%" PRId64 "), stripe %d of %d"
#define RANGE_ARGS(range, stripe) (range).start, (range).end, (stripe).offset, (stripe).increment

/* A tag's row, the setting, and the segments so far */
typedef struct Tag
{
	int32_t		step;
	int32_t		max_step;
	int64_t		duration_ms;
	Growth		growth;
} Tag;

#define TAG_FORMAT "step %d, max_step %d, last size %" PRId64 ", age %" PRId64 " of %" PRId64 " ms"
#define TAG_ARGS(tag, age_ms) (tag).step, (tag).max_step, (tag).growth.size, age_ms, (tag).duration_ms

/* From 1 to high, with every magnitude about as likely */
static int64_t
random_size(int64_t high)
{
	int64_t		limit = high >> random_between(0, 62);

	return random_edgy(1, limit > 0 ? limit : random_between(1, high < 20 ? high : 20));
}

static Tag
new_tag(void)
{
	return (Tag) {
		.step = random_size(INT32_MAX),
		.max_step = random_size(INT32_MAX),
		.duration_ms = random_size(INT32_MAX) * 1000,
	};
}

/* A tag past its second segment, whose last one the row could have given */
static Tag
running_tag(void)
{
	Tag			tag = new_tag();

	tag.max_step = random_edgy(tag.step, INT32_MAX);
	tag.growth.segments = random_edgy(2, 1000);
	tag.growth.size = one_in(4) ? tag.max_step / 2 + one_in(2) : random_edgy(tag.step, tag.max_step);
	if (tag.growth.size < tag.step)
		tag.growth.size = tag.step;
	tag.growth.reserved_at_ms = random_between(0, INT64_C(1) << 42);
	return tag;
}

static int64_t
size_after(const Tag *tag, int64_t age_ms)
{
	int64_t		wanted = growth_wanted(&tag->growth, tag->growth.reserved_at_ms + age_ms, tag->duration_ms);

	return segment_size(wanted, tag->growth.size, tag->step, tag->max_step);
}

static void
reserve_after(Tag *tag, int64_t age_ms)
{
	growth_record(&tag->growth, size_after(tag, age_ms), tag->growth.reserved_at_ms + age_ms);
}

static void
first_two_segments_have_the_step(void)
{
	Tag			tag = new_tag();

	for (int i = 0; i < 2; i++)
	{
		int64_t		age_ms = random_edgy(0, tag.duration_ms * 3);

		reserve_after(&tag, age_ms);
		CHECK(tag.growth.size == tag.step, TAG_FORMAT, TAG_ARGS(tag, age_ms));
	}
}

static void
quick_use_doubles_unless_that_passes_max_step(void)
{
	Tag			tag = running_tag();
	int64_t		age_ms = random_edgy(0, tag.duration_ms - 1);
	int64_t		doubled = tag.growth.size * 2;

	CHECK(size_after(&tag, age_ms) == (doubled > tag.max_step ? tag.growth.size : doubled),
		  TAG_FORMAT, TAG_ARGS(tag, age_ms));
}

static void
steady_use_keeps_the_size(void)
{
	Tag			tag = running_tag();
	int64_t		age_ms = random_edgy(tag.duration_ms, tag.duration_ms * 2);

	CHECK(size_after(&tag, age_ms) == tag.growth.size, TAG_FORMAT, TAG_ARGS(tag, age_ms));
}

static void
slow_use_halves_down_to_the_step(void)
{
	Tag			tag = running_tag();
	int64_t		age_ms = random_edgy(tag.duration_ms * 2 + 1, tag.duration_ms * 100);
	int64_t		halved = tag.growth.size / 2;

	CHECK(size_after(&tag, age_ms) == (halved < tag.step ? tag.step : halved),
		  TAG_FORMAT, TAG_ARGS(tag, age_ms));
}

static void
sizes_obey_the_row_through_edits_and_clock_steps(void)
{
	Tag			tag = new_tag();

	for (int i = 0; i < 50; i++)
	{
		int64_t		age_ms = random_between(-tag.duration_ms, tag.duration_ms * 3);

		if (one_in(10))
			*(one_in(2) ? &tag.step : &tag.max_step) = random_size(INT32_MAX);
		reserve_after(&tag, age_ms);
		CHECK(tag.growth.size == tag.step || (tag.growth.size > tag.step && tag.growth.size <= tag.max_step),
			  TAG_FORMAT, TAG_ARGS(tag, age_ms));
	}
}

/* The wish may come from another server. */
static void
any_wish_is_held_to_the_row(void)
{
	Tag			tag = new_tag();
	int64_t		wanted = random_edgy(INT64_MIN, INT64_MAX);
	int64_t		previous = random_edgy(INT64_MIN, INT64_MAX);
	int64_t		size = segment_size(wanted, previous, tag.step, tag.max_step);

	CHECK(size == tag.step || (size > tag.step && size <= tag.max_step),
		  "wanted %" PRId64 ", previous %" PRId64 ", size %" PRId64, wanted, previous, size);
}

static Stripe
random_stripe(int32_t max_increment)
{
	int32_t		increment = random_size(max_increment);

	return (Stripe) {.increment = increment, .offset = random_edgy(0, increment - 1)};
}

/* Often so near the end of bigint that a range does not fit */
static int64_t
random_max_id(void)
{
	int64_t		distance = random_size(INT64_MAX) - 1;

	return one_in(2) ? distance : INT64_MAX - distance;
}

static void
counting_agrees_with_enumeration(void)
{
	Stripe		stripe = random_stripe(50);
	IdRange		range = range_from(random_max_id(), random_edgy(0, 100), (Stripe) {.increment = 1});
	int64_t		count = 0;

	for (int64_t id = range.start; id < range.end; id++)
	{
		if (id % stripe.increment == stripe.offset && count++ == 0)
			CHECK(range_first(range, stripe) == id, RANGE_FORMAT, RANGE_ARGS(range, stripe));
	}
	CHECK(range_count(range, stripe) == count, RANGE_FORMAT, RANGE_ARGS(range, stripe));
}

static void
range_is_full_or_stops_at_the_end_of_bigint(void)
{
	Stripe		stripe = random_stripe(INT32_MAX);
	int64_t		max_id = random_max_id();
	int64_t		wanted = random_size(INT64_MAX);
	IdRange		range = range_from(max_id, wanted, stripe);
	int64_t		count = range_count(range, stripe);

	CHECK(range.start == max_id && range.end >= max_id &&
		  (count == wanted || (count < wanted && range.end == INT64_MAX)),
		  "%" PRId64 " wanted, " RANGE_FORMAT, wanted, RANGE_ARGS(range, stripe));
}

static void
range_holds_its_ids_and_leaves_out_none(void)
{
	Stripe		stripe = random_stripe(INT32_MAX);
	IdRange		range = range_from(random_max_id(), random_size(INT32_MAX), stripe);
	int64_t		count = range_count(range, stripe);
	int64_t		first;
	int64_t		last;

	if (count == 0)
	{
		CHECK(range.end - range.start < stripe.increment, RANGE_FORMAT, RANGE_ARGS(range, stripe));
		return;
	}

	first = range_first(range, stripe);
	last = first + (count - 1) * stripe.increment;
	CHECK(first % stripe.increment == stripe.offset &&
		  first >= range.start && first - range.start < stripe.increment &&
		  last < range.end && range.end - last <= stripe.increment,
		  RANGE_FORMAT, RANGE_ARGS(range, stripe));
}

static void
stripes_divide_a_range_among_them(void)
{
	Stripe		stripe = random_stripe(50);
	IdRange		range = range_from(random_max_id(), random_size(INT64_MAX), stripe);
	int64_t		total = 0;

	for (stripe.offset = 0; stripe.offset < stripe.increment; stripe.offset++)
		total += range_count(range, stripe);
	CHECK(total == range.end - range.start, RANGE_FORMAT, RANGE_ARGS(range, stripe));
}

int
main(void)
{
	PROPERTY(first_two_segments_have_the_step, CASES);
	PROPERTY(quick_use_doubles_unless_that_passes_max_step, CASES);
	PROPERTY(steady_use_keeps_the_size, CASES);
	PROPERTY(slow_use_halves_down_to_the_step, CASES);
	PROPERTY(sizes_obey_the_row_through_edits_and_clock_steps, CASES / 50);
	PROPERTY(any_wish_is_held_to_the_row, CASES);
	PROPERTY(counting_agrees_with_enumeration, CASES / 10);
	PROPERTY(range_is_full_or_stops_at_the_end_of_bigint, CASES);
	PROPERTY(range_holds_its_ids_and_leaves_out_none, CASES);
	PROPERTY(stripes_divide_a_range_among_them, CASES / 10);
	return done_testing();
}
