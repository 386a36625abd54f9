/*-------------------------------------------------------------------------
 *
 * layout.c
 *	  Properties of bit packing and of the rules for layouts.
 *
 *-------------------------------------------------------------------------
 */
#include <string.h>

#include "random_layout.h"

#define CASES 200000

static IdFields
random_fields(const Layout *layout)
{
	IdFields	fields;

	fields.ms = layout->epoch_ms + random_edgy(0, (INT64_C(1) << layout->time_bits) - 1) * layout_tick_ms(layout);
	fields.worker = random_edgy(0, layout_max_worker(layout));
	fields.sequence = random_edgy(0, layout_max_sequence(layout));
	return fields;
}

static int64_t
pack(const Layout *layout, IdFields fields)
{
	return layout_pack(layout, fields.ms, fields.worker, fields.sequence);
}

static void
fields_survive_packing(void)
{
	Layout		layout = random_layout();
	IdFields	in = random_fields(&layout);
	int64_t		id = pack(&layout, in);
	IdFields	out;

	CHECK(layout_unpack(&layout, id, &out) &&
		  out.ms == in.ms && out.worker == in.worker && out.sequence == in.sequence,
		  "ID %" PRId64 ", " LAYOUT_FORMAT, id, LAYOUT_ARGS(layout));
}

static void
times_round_down_to_their_tick(void)
{
	Layout		layout = random_layout();
	IdFields	start = random_fields(&layout);
	IdFields	later = start;

	later.ms += random_edgy(0, layout_tick_ms(&layout) - 1);
	CHECK(later.ms < layout_end_ms(&layout) && pack(&layout, later) == pack(&layout, start),
		  "%" PRId64 " ms, " LAYOUT_FORMAT, later.ms, LAYOUT_ARGS(layout));
}

static void
ids_sort_by_their_fields_in_order(void)
{
	Layout		layout = random_layout();
	IdFields	a = random_fields(&layout);
	IdFields	b = random_fields(&layout);
	bool		by_worker = layout.order == LAYOUT_WORKER_FIRST ? a.worker != b.worker : a.sequence == b.sequence;
	bool		a_first = a.ms != b.ms ? a.ms < b.ms : by_worker ? a.worker < b.worker : a.sequence < b.sequence;

	CHECK((pack(&layout, a) < pack(&layout, b)) == a_first,
		  "IDs %" PRId64 " and %" PRId64 ", " LAYOUT_FORMAT,
		  pack(&layout, a), pack(&layout, b), LAYOUT_ARGS(layout));
}

static void
only_ids_within_the_bits_unpack(void)
{
	Layout		layout = random_layout();
	uint64_t	limit = UINT64_C(1) << (layout.time_bits + layout.worker_bits + layout.sequence_bits);
	uint64_t	bits = one_in(2) ? limit - one_in(2) : random_bits() >> random_between(0, 63);
	int64_t		id = (int64_t) bits;
	IdFields	fields;
	bool		held = layout_unpack(&layout, id, &fields);

	CHECK(held == (bits < limit) && (!held || pack(&layout, fields) == id),
		  "ID %" PRId64 ", " LAYOUT_FORMAT, id, LAYOUT_ARGS(layout));
}

static void
valid_layouts_are_made_with_no_stray_bytes(void)
{
	Layout		wanted = random_layout();
	LayoutSpec	spec = {LAYOUT_ARGS(wanted)};
	Layout		made;
	LayoutError error;

	memset(&made, 0xff, sizeof(made));
	CHECK(layout_from_spec(&spec, &made, &error) &&
		  memcmp(&made, &wanted, sizeof(Layout)) == 0,
		  LAYOUT_FORMAT, LAYOUT_ARGS(wanted));
}

static void
a_field_out_of_range_is_named(void)
{
	static const struct
	{
		const char *name;
		int64_t		min;
		int64_t		max;
	}			limits[] = {
		{"epoch must", LAYOUT_MIN_EPOCH_MS, LAYOUT_MAX_EPOCH_MS},
		{"time must", 1, 52},
		{"worker must", 0, 31},
		{"sequence must", 0, 31},
		{"tick must", 1, 1000},
		{"order must", 0, 1}
	};
	Layout		layout = random_layout();
	int64_t		values[] = {LAYOUT_ARGS(layout)};
	LayoutSpec	spec;
	int			bad = random_between(0, 5);
	LayoutError error;

	values[bad] = one_in(2) ? random_edgy(INT64_MIN, limits[bad].min - 1) :
		random_edgy(limits[bad].max + 1, INT64_MAX);
	spec = (LayoutSpec) {values[0], values[1], values[2], values[3], values[4], values[5]};

	CHECK(!layout_from_spec(&spec, &layout, &error) &&
		  strstr(error.message, limits[bad].name),
		  "%s not be %" PRId64, limits[bad].name, values[bad]);
}

static void
the_sign_bit_is_never_used(void)
{
	int			time = random_between(1, 52);
	int			worker = random_between(0, 31);
	int			sequence = random_between(0, 31);
	Layout		layout;
	LayoutError error;

	CHECK(layout_make(0, time, worker, sequence, &layout, &error) == (time + worker + sequence < 64),
		  "bits %d/%d/%d", time, worker, sequence);
	CHECK(time + worker + sequence < 64 || (error.hint[0] != '\0') == (time + worker + sequence == 64),
		  "bits %d/%d/%d", time, worker, sequence);
}

static void
no_layout_outlasts_timestamps(void)
{
	int			time = random_between(1, 52);
	int64_t		tick = random_edgy(1, 1000);
	LayoutSpec	spec = {0, time, 0, 0, tick};
	Layout		layout;
	LayoutError error;

	CHECK(layout_from_spec(&spec, &layout, &error) == (tick << time <= INT64_C(1) << 52),
		  "%d bits of %" PRId64 " ms", time, tick);
}

int
main(void)
{
	PROPERTY(fields_survive_packing, CASES);
	PROPERTY(times_round_down_to_their_tick, CASES);
	PROPERTY(ids_sort_by_their_fields_in_order, CASES);
	PROPERTY(only_ids_within_the_bits_unpack, CASES);
	PROPERTY(valid_layouts_are_made_with_no_stray_bytes, CASES);
	PROPERTY(a_field_out_of_range_is_named, CASES);
	PROPERTY(the_sign_bit_is_never_used, CASES);
	PROPERTY(no_layout_outlasts_timestamps, CASES);
	return done_testing();
}
