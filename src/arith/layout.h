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
 * writes with four digits.  52 bits of time (142,000 years) are the most that
 * end within timestamptz from any such epoch, so every instant of a layout,
 * its end included, is a valid timestamp.  Worker and sequence fit an int32.
 */
#define LAYOUT_MIN_EPOCH_MS		INT64_C(-62135596800000)
#define LAYOUT_MAX_EPOCH_MS		INT64_C(253402300799999)
#define LAYOUT_MAX_TIME_BITS	52
#define LAYOUT_MAX_FIELD_BITS	31
#define LAYOUT_MAX_BITS			63

/* The stored form of snowflake_layout; "unused" is always zero. */
typedef struct Layout
{
	int64_t		epoch_ms;
	uint8_t		time_bits;
	uint8_t		worker_bits;
	uint8_t		sequence_bits;
	uint8_t		unused[5];
} Layout;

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

extern bool layout_make(int64_t epoch_ms, int64_t time_bits,
						int64_t worker_bits, int64_t sequence_bits,
						Layout *layout, LayoutError *error);
extern bool layout_equal(const Layout *a, const Layout *b);
extern bool layout_unpack(const Layout *layout, int64_t id, IdFields *fields);
extern bool layout_refuse(LayoutError *error, const char *hint, const char *format,...)
			__attribute__((format(printf, 3, 4)));

/* The first millisecond that the layout cannot hold. */
static inline int64_t
layout_end_ms(const Layout *layout)
{
	return layout->epoch_ms + (INT64_C(1) << layout->time_bits);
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

/* Compose an ID.  The caller has checked that each field fits. */
static inline int64_t
layout_pack(const Layout *layout, int64_t ms, int32_t worker, int32_t sequence)
{
	int64_t		id = ms - layout->epoch_ms;

	id = (id << layout->worker_bits) | worker;
	return (id << layout->sequence_bits) | sequence;
}

#endif							/* LEAF_LAYOUT_H */
