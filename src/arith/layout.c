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

#include "arith/layout.h"

const Layout layout_default = {INT64_C(1477958400000), 41, 10, 12, {0}};
static const Layout layout_twitter = {INT64_C(1288834974657), 41, 10, 12, {0}};
static const Layout layout_discord = {INT64_C(1420070400000), 41, 10, 12, {0}};
static const Layout layout_pgedge = {INT64_C(1672531200000), 41, 10, 12, {0}};
static const Layout layout_javascript = {INT64_C(1735689600000), 41, 4, 8, {0}};

/* Dumps contain these names, so none may ever change its meaning. */
const NamedLayout named_layouts[] = {
	{"default", &layout_default},
	{"twitter", &layout_twitter},
	{"leaf", &layout_twitter},
	{"discord", &layout_discord},
	{"pgedge", &layout_pgedge},
	{"javascript", &layout_javascript},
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

/*
 * Build a layout, or say what is wrong with it.  Every layout from outside
 * comes through here, so the rest of the code relies on the limits.
 */
bool
layout_make(int64_t epoch_ms, int64_t time_bits,
			int64_t worker_bits, int64_t sequence_bits,
			Layout *layout, LayoutError *error)
{
	int			bits;

	if (epoch_ms < LAYOUT_MIN_EPOCH_MS || epoch_ms > LAYOUT_MAX_EPOCH_MS)
		return layout_refuse(error, NULL, "epoch must be in the years 1 to 9999");

	if (!check_width("time", time_bits, 1, LAYOUT_MAX_TIME_BITS, error) ||
		!check_width("worker", worker_bits, 0, LAYOUT_MAX_FIELD_BITS, error) ||
		!check_width("sequence", sequence_bits, 0, LAYOUT_MAX_FIELD_BITS, error))
		return false;

	bits = (int) (time_bits + worker_bits + sequence_bits);
	if (bits > LAYOUT_MAX_BITS)
		return layout_refuse(error, NULL,
							 "time=%d worker=%d sequence=%d add up to %d bits, more than %d",
							 (int) time_bits, (int) worker_bits, (int) sequence_bits,
							 bits, LAYOUT_MAX_BITS);

	*layout = (Layout) {epoch_ms, time_bits, worker_bits, sequence_bits, {0}};
	return true;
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
	if (id < 0 || id > layout_max_id(layout))
		return false;

	fields->sequence = (int32_t) (id & layout_max_sequence(layout));
	id >>= layout->sequence_bits;
	fields->worker = (int32_t) (id & layout_max_worker(layout));
	fields->ms = layout->epoch_ms + (id >> layout->worker_bits);
	return true;
}
