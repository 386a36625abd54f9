/*-------------------------------------------------------------------------
 *
 * layout.c
 *	  The named layouts, the rules for other ones, and taking IDs apart.
 *
 *-------------------------------------------------------------------------
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "arith/arith.h"

const Layout layout_default = {INT64_C(1477958400000), 41, 10, 12};
static const Layout layout_twitter = {INT64_C(1288834974657), 41, 10, 12};
static const Layout layout_discord = {INT64_C(1420070400000), 41, 10, 12};
static const Layout layout_pgedge = {INT64_C(1672531200000), 41, 10, 12};
static const Layout layout_javascript = {INT64_C(1735689600000), 41, 4, 8};
static const Layout layout_sonyflake = {INT64_C(1409529600000), 39, 16, 8, LAYOUT_SEQUENCE_FIRST, 10 - 1};
static const Layout layout_instagram = {INT64_C(1314220021721), 40, 13, 10};
static const Layout layout_mastodon = {0, 47, 0, 16};
static const Layout layout_tsid = {INT64_C(1577836800000), 41, 10, 12};

/* Dumps contain these names, so none may ever change its meaning. */
const NamedLayout named_layouts[] = {
	{"default", &layout_default},
	{"twitter", &layout_twitter},
	{"leaf", &layout_twitter},
	{"discord", &layout_discord},
	{"pgedge", &layout_pgedge},
	{"javascript", &layout_javascript},
	{"sonyflake", &layout_sonyflake},
	{"instagram", &layout_instagram},
	{"mastodon", &layout_mastodon},
	{"tsid", &layout_tsid},
	{NULL, NULL}
};

/* Fill in *error, and return false for the caller to pass on. */
bool
layout_refuse(LayoutError *error, const char *hint, const char *format,...)
{
	va_list		args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	snprintf(error->hint, sizeof(error->hint), "%s", hint ? hint : "");
	return false;
}

static bool
check_width(const char *field, int64_t bits, int min, int max, LayoutError *error)
{
	if (bits < min || bits > max)
		return layout_refuse(error, NULL, "%s must have %d to %d bits", field, min, max);
	return true;
}

static bool
check_widths(const LayoutSpec *spec, LayoutError *error)
{
	int			bits;

	if (!check_width("time", spec->time_bits, 1, LAYOUT_MAX_TIME_BITS, error) ||
		!check_width("worker", spec->worker_bits, 0, LAYOUT_MAX_FIELD_BITS, error) ||
		!check_width("sequence", spec->sequence_bits, 0, LAYOUT_MAX_FIELD_BITS, error))
		return false;

	/* Many formats are described with the sign as the top bit of their time. */
	bits = (int) (spec->time_bits + spec->worker_bits + spec->sequence_bits);
	if (bits > LAYOUT_MAX_BITS)
		return layout_refuse(error,
							 bits == 64 ? "The top bit of a bigint is its sign. Drop one time bit; positive IDs stay the same." : NULL,
							 "time=%d worker=%d sequence=%d add up to %d bits, more than %d",
							 (int) spec->time_bits, (int) spec->worker_bits, (int) spec->sequence_bits,
							 bits, LAYOUT_MAX_BITS);
	return true;
}

static bool
check_tick(const LayoutSpec *spec, LayoutError *error)
{
	if (spec->tick_ms < 1 || spec->tick_ms > LAYOUT_MAX_TICK_MS)
		return layout_refuse(error, NULL, "tick must be from 1ms to 1s");
	if (spec->tick_ms > INT64_C(1) << (LAYOUT_MAX_TIME_BITS - spec->time_bits))
		return layout_refuse(error, "Use fewer time bits.",
							 "time=%d with tick=%dms lasts more than 142,000 years",
							 (int) spec->time_bits, (int) spec->tick_ms);
	return true;
}

/*
 * Build a layout, or say what is wrong with it.  Every layout from outside
 * comes through here, so the rest of the code relies on the limits.
 */
bool
layout_from_spec(const LayoutSpec *spec, Layout *layout, LayoutError *error)
{
	if (spec->epoch_ms < LAYOUT_MIN_EPOCH_MS || spec->epoch_ms > LAYOUT_MAX_EPOCH_MS)
		return layout_refuse(error, NULL, "epoch must be in the years 1 to 9999");
	if (!check_widths(spec, error) || !check_tick(spec, error))
		return false;
	if (spec->order != LAYOUT_WORKER_FIRST && spec->order != LAYOUT_SEQUENCE_FIRST)
		return layout_refuse(error, NULL, "order must be time/worker/sequence or time/sequence/worker");

	*layout = (Layout) {
		.epoch_ms = spec->epoch_ms,
		.time_bits = spec->time_bits,
		.worker_bits = spec->worker_bits,
		.sequence_bits = spec->sequence_bits,
		.order = spec->order,
		.extra_tick_ms = spec->tick_ms - 1,
	};
	return true;
}

/* The same with the default tick and order. */
bool
layout_make(int64_t epoch_ms, int64_t time_bits,
			int64_t worker_bits, int64_t sequence_bits,
			Layout *layout, LayoutError *error)
{
	LayoutSpec	spec = {epoch_ms, time_bits, worker_bits, sequence_bits, 1, LAYOUT_WORKER_FIRST};

	return layout_from_spec(&spec, layout, error);
}

bool
layout_equal(const Layout *a, const Layout *b)
{
	return memcmp(a, b, sizeof(Layout)) == 0;
}

/* The inverse of layout_pack; false if the layout cannot hold the ID. */
bool
layout_unpack(const Layout *layout, int64_t id, IdFields *fields)
{
	bool		worker_first = layout->order == LAYOUT_WORKER_FIRST;

	if (id < 0 || id > layout_max_id(layout))
		return false;

	fields->ms = layout->epoch_ms + (id >> (layout->worker_bits + layout->sequence_bits)) * layout_tick_ms(layout);
	fields->worker = (int32_t) (id >> (worker_first ? layout->sequence_bits : 0) & layout_max_worker(layout));
	fields->sequence = (int32_t) (id >> (worker_first ? 0 : layout->worker_bits) & layout_max_sequence(layout));
	return true;
}
