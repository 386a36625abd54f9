/*-------------------------------------------------------------------------
 *
 * arith.h
 *	  Arithmetic that needs none of PostgreSQL's headers.
 *
 * Times are Unix milliseconds throughout.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ARITH_H
#define LEAF_ARITH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unlike tolower(), this ignores the locale. */
static inline char
ascii_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* ----------
 * How large a segment is, and which IDs it holds (range.c)
 * ----------
 */

/* The integers from start up to, but not including, end; none is negative */
typedef struct IdRange
{
	int64_t		start;
	int64_t		end;
} IdRange;

/* A node's share of the integers: those with id % increment == offset */
typedef struct Stripe
{
	int32_t		increment;
	int32_t		offset;
} Stripe;

/* What a server remembers of a tag's segments, to size the next */
typedef struct Growth
{
	int64_t		segments;		/* how many it has reserved */
	int64_t		discarded;		/* how many it had at the last discard */
	int64_t		size;			/* IDs in the last */
	int64_t		reserved_at_ms; /* when it reserved the last */
} Growth;

extern int64_t growth_wanted(const Growth *growth, int64_t now_ms, int64_t duration_ms);
extern void growth_record(Growth *growth, int64_t size, int64_t now_ms);
extern int64_t segment_size(int64_t wanted, int64_t previous, int32_t step, int32_t max_step);

extern IdRange range_from(int64_t max_id, int64_t count, Stripe stripe);
extern int64_t range_count(IdRange range, Stripe stripe);
extern int64_t range_first(IdRange range, Stripe stripe);

/* ----------
 * How a snowflake ID is divided into time, worker and sequence (layout.c)
 * ----------
 */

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

/* ----------
 * The text form of a layout (layout_text.c)
 * ----------
 */

/* Room for the text of any layout */
#define LAYOUT_TEXT_SIZE 128

extern bool layout_parse(const char *text, Layout *layout, LayoutError *error);
extern void layout_print(const Layout *layout, char text[LAYOUT_TEXT_SIZE]);

/* ----------
 * Which time and sequence number the next snowflake ID gets (tick.c)
 *
 * A tick is the two in one word, so that a draw is a single compare-and-swap.
 *
 * A layout's time advances in periods: what users set as its "tick".  An ID
 * carries the first millisecond of its period, and that alone is compared with
 * horizons and leases.  So a period that one of those divides belongs to whoever
 * had its start, and they need not know how long periods are.
 * ----------
 */

/*
 * No machine draws a million IDs in a millisecond.  A layout with a wider
 * sequence leaves its upper bits zero.  The rest of the word lasts to 2527.
 */
#define TICK_SEQUENCE_BITS 20
#define TICK_MAX_MS ((INT64_C(1) << (64 - TICK_SEQUENCE_BITS)) - 1)

typedef uint64_t Tick;

typedef struct TickRules
{
	int			sequence_bits;	/* at most TICK_SEQUENCE_BITS */
	int32_t		period_ms;
	int32_t		phase_ms;		/* a period's start, modulo its length */
	int64_t		from_ms;		/* periods that start earlier count as full */
	int64_t		max_behind_ms;
	bool		wait_if_behind;
} TickRules;

typedef enum TickResult
{
	TICK_ISSUE,
	TICK_FULL,					/* wait for the clock's next period */
	TICK_BEHIND,				/* wait for the clock to catch up */
	TICK_TOO_FAR_BEHIND,
} TickResult;

extern TickResult tick_decide(const TickRules *rules, Tick last, int64_t now_ms, bool waited, Tick *next);
extern int64_t tick_behind_ms(const TickRules *rules, Tick last, int64_t now_ms);

static inline Tick
tick_make(int64_t ms, int32_t sequence)
{
	return (Tick) ms << TICK_SEQUENCE_BITS | (Tick) sequence;
}

/* The tick after which the period around "ms" is full, at any width. */
static inline Tick
tick_last_of(int64_t ms)
{
	return tick_make(ms + 1, 0) - 1;
}

static inline int64_t
tick_ms(Tick tick)
{
	return (int64_t) (tick >> TICK_SEQUENCE_BITS);
}

static inline int32_t
tick_sequence(Tick tick)
{
	return (int32_t) (tick & ((1 << TICK_SEQUENCE_BITS) - 1));
}

/* The start of the period around "ms" */
static inline int64_t
tick_period_start(const TickRules *rules, int64_t ms)
{
	return ms - (ms + rules->period_ms - rules->phase_ms) % rules->period_ms;
}

/* Can the sequence count on, at this width? */
static inline bool
tick_has_room(Tick tick, int sequence_bits)
{
	return tick_sequence(tick) < (1 << sequence_bits) - 1;
}

/* ----------
 * The bits of a version 7 UUID, as RFC 9562 arranges them
 *
 * From the top: 48 bits of Unix milliseconds, 4 of version, 12 that the RFC
 * calls rand_a, 2 of variant, and 62 that it calls rand_b.
 * ----------
 */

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
 * The tick of the next UUID.  As section 6.2 of the RFC advises, a millisecond's
 * counter starts at a random value below half its range, and so does not show how
 * many came before.  Random bits keep UUIDs unique, so there is no reason to wait
 * for the clock: a counter that overflows carries into the time.
 */
static inline Tick
uuid7_next_tick(Tick last, int64_t now_ms, uint64_t (*random) (void))
{
	return tick_ms(last) < now_ms ? tick_make(now_ms, (int32_t) (random() >> (64 - TICK_SEQUENCE_BITS + 1))) : last + 1;
}

/* False for a UUID of another version or variant. */
static inline bool
uuid7_time(UuidHalves uuid, int64_t *ms)
{
	*ms = (int64_t) (uuid.high >> 16);
	return (uuid.high >> UUID7_A_BITS & 15) == 7 && uuid.low >> UUID7_B_BITS == 2;
}

/* ----------
 * A keyed permutation of the numbers from 0 to any highest one (scramble.c)
 * ----------
 */

/* The 16 bytes of a key for SipHash, as two little-endian words */
typedef struct SipKey
{
	uint64_t	k0;
	uint64_t	k1;
} SipKey;

typedef struct Scrambler
{
	SipKey		key;
	int64_t		highest;
	int			low_bits;		/* width of a number's low part */
	uint64_t	high_count;		/* how many values its high part has */
} Scrambler;

/* "highest" is not negative, and IDs are from 0 to it. */
extern Scrambler scrambler_make(const char *key, size_t length, int64_t highest);
extern int64_t scramble(const Scrambler *scrambler, int64_t id);
extern int64_t unscramble(const Scrambler *scrambler, int64_t id);

/* ----------
 * IDs in Crockford's base 32: bare, as public IDs, as ULIDs and as TypeIDs (base32.c)
 * ----------
 */

#define INT64_DIGITS 13
#define UUID_DIGITS 26
#define MAX_PREFIX_LENGTH 63

/* Room for any code */
#define CODE_SIZE (MAX_PREFIX_LENGTH + 1 + UUID_DIGITS)

/* Text that is not terminated */
typedef struct Chars
{
	const char *data;
	size_t		length;
} Chars;

typedef enum CodeResult
{
	CODE_OK,
	CODE_MALFORMED,
	CODE_TOO_LARGE,
	CODE_OTHER_PREFIX,
} CodeResult;

/* By TypeID's rule, which allows an empty one */
extern bool prefix_is_valid(Chars prefix);

/* IDs are not negative, and prefixes are valid.  The result points to "code". */
extern Chars base32_print(int64_t id, char code[CODE_SIZE]);
extern Chars public_id_print(int64_t id, Chars prefix, char code[CODE_SIZE]);
extern Chars ulid_print(UuidHalves id, char code[CODE_SIZE]);
extern Chars typeid_print(UuidHalves id, Chars prefix, char code[CODE_SIZE]);

extern CodeResult base32_parse(Chars code, int64_t *id);
extern CodeResult public_id_parse(Chars code, Chars prefix, int64_t *id);
extern CodeResult ulid_parse(Chars code, UuidHalves *id);

/* A null prefix accepts any. */
extern CodeResult typeid_parse(Chars code, const Chars *prefix, UuidHalves *id);

#endif							/* LEAF_ARITH_H */
