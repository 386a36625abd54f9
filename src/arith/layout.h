/*-------------------------------------------------------------------------
 *
 * layout.h
 *	  How a snowflake ID is divided into time, worker and sequence.
 *
 * Pure arithmetic.  Times are Unix milliseconds.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LAYOUT_H
#define LEAF_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Limits of a layout.  An epoch lies in the years 1 to 9999, which ISO 8601
 * writes with four digits.  2^52 milliseconds (142,000 years) are the most that
 * end within timestamptz from any such epoch, so every instant of a layout,
 * its end included, is a valid timestamp.  Worker and sequence fit an int32.
 */
#define LAYOUT_MIN_EPOCH_MS		INT64_C(-62135596800000)
#define LAYOUT_MAX_EPOCH_MS		INT64_C(253402300799999)
#define LAYOUT_MAX_TIME_BITS	52
#define LAYOUT_MAX_FIELD_BITS	31
#define LAYOUT_MAX_BITS			63
#define LAYOUT_MAX_TICK_MS		1000

/* Which field follows the time.  These numbers are stored. */
typedef enum LayoutOrder
{
	LAYOUT_WORKER_FIRST = 0,
	LAYOUT_SEQUENCE_FIRST = 1,
} LayoutOrder;

/*
 * The stored form of snowflake_layout.  Release 1.0.0 stored zeros after the
 * widths, so there zero must stand for the default.
 */
typedef struct Layout
{
	int64_t		epoch_ms;
	uint8_t		time_bits;
	uint8_t		worker_bits;
	uint8_t		sequence_bits;
	uint8_t		order;			/* a LayoutOrder */
	uint16_t	extra_tick_ms;	/* the length of a tick, less one */
	uint16_t	unused;			/* always zero */
} Layout;

/* A layout as it was asked for, not yet checked */
typedef struct LayoutSpec
{
	int64_t		epoch_ms;
	int64_t		time_bits;
	int64_t		worker_bits;
	int64_t		sequence_bits;
	int64_t		tick_ms;
	int64_t		order;
} LayoutSpec;

typedef struct NamedLayout
{
	const char *name;
	const Layout *layout;
} NamedLayout;

/* Why a layout was refused.  Both strings are ASCII. */
typedef struct LayoutError
{
	char		message[128];	/* names the field at fault */
	char		hint[128];		/* a sentence, or empty */
} LayoutError;

/* What an ID is made of */
typedef struct IdFields
{
	int64_t		ms;
	int32_t		worker;
	int32_t		sequence;
} IdFields;

extern const Layout layout_default;

/* Ends with a null name.  Of two names for a layout, the first is printed. */
extern const NamedLayout named_layouts[];

extern bool layout_from_spec(const LayoutSpec *spec, Layout *layout, LayoutError *error);
extern bool layout_make(int64_t epoch_ms, int64_t time_bits,
						int64_t worker_bits, int64_t sequence_bits,
						Layout *layout, LayoutError *error);
extern bool layout_equal(const Layout *a, const Layout *b);
extern bool layout_unpack(const Layout *layout, int64_t id, IdFields *fields);
extern bool layout_refuse(LayoutError *error, const char *hint, const char *format,...)
			__attribute__((format(printf, 3, 4)));

static inline int32_t
layout_tick_ms(const Layout *layout)
{
	return layout->extra_tick_ms + 1;
}

/* The first millisecond that the layout cannot hold. */
static inline int64_t
layout_end_ms(const Layout *layout)
{
	return layout->epoch_ms + ((int64_t) layout_tick_ms(layout) << layout->time_bits);
}

static inline bool
layout_holds_time(const Layout *layout, int64_t ms)
{
	return ms >= layout->epoch_ms && ms < layout_end_ms(layout);
}

static inline int32_t
layout_max_worker(const Layout *layout)
{
	return (int32_t) ((INT64_C(1) << layout->worker_bits) - 1);
}

static inline int32_t
layout_max_sequence(const Layout *layout)
{
	return (int32_t) ((INT64_C(1) << layout->sequence_bits) - 1);
}

static inline int64_t
layout_max_id(const Layout *layout)
{
	int			bits = layout->time_bits + layout->worker_bits + layout->sequence_bits;

	return INT64_MAX >> (LAYOUT_MAX_BITS - bits);
}

/*
 * Compose an ID, with the tick that contains "ms".  The caller has checked that
 * each field fits.
 */
static inline int64_t
layout_pack(const Layout *layout, int64_t ms, int32_t worker, int32_t sequence)
{
	int64_t		time = ms - layout->epoch_ms;

	if (layout->extra_tick_ms != 0)
		time /= layout_tick_ms(layout);

	if (layout->order == LAYOUT_WORKER_FIRST)
		return (time << layout->worker_bits | worker) << layout->sequence_bits | sequence;
	return (time << layout->sequence_bits | sequence) << layout->worker_bits | worker;
}

#endif							/* LEAF_LAYOUT_H */
