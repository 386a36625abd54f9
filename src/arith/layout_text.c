/*-------------------------------------------------------------------------
 *
 * layout_text.c
 *	  Parsing and printing layouts.
 *
 *	layout	= name | field ...			separated by spaces, commas or semicolons
 *	field	= "epoch" "=" epoch | width ["_bits"] "=" digits
 *			| "tick" "=" digits ("ms" | "s") | "order" "=" order
 *	width	= "time" | "worker" | "sequence"
 *	order	= "time/worker/sequence" | "time/sequence/worker"
 *	epoch	= digits ["L" | "ms"] | YYYY-MM-DD [["T"] HH:MM[:SS[.fff]]] zone
 *	zone	= "Z" | "UTC" | "GMT" | sign HH[:MM[:SS]] | sign HHMM
 *
 * A value may stand in quotes, and digits may have underscores between them.
 *
 * Input and output are immutable, so nothing here may depend on a setting,
 * the locale or the time zone database.  That rules out the date parser of
 * the server, and <ctype.h> and <time.h> as well.
 *
 *-------------------------------------------------------------------------
 */
#include <stdio.h>
#include <string.h>

#include "arith/calendar.h"

#define SPACES		" \t\n\r\f\v"
#define SEPARATORS	SPACES ",;"
#define DIGITS		"0123456789"

/* Numbers stop growing here, which is too large for any field. */
#define HUGE_NUMBER INT64_C(100000000000000000)

/*
 * As milliseconds, a smaller number is a time before March 1973.  It is far
 * more likely to be Unix seconds, or a date without its hyphens.
 */
#define MIN_PLAUSIBLE_MS INT64_C(100000000000)

#define WORD_SIZE	32
#define VALUE_SIZE	64

#define FIELDS_HINT "Write a layout like \"epoch=2024-01-01T00:00:00Z time=41 worker=10 sequence=12\"."
#define EPOCH_HINT	"Write the epoch like 2024-01-01T00:00:00Z, like 2024-01-01 08:00+08, or in Unix milliseconds."

typedef enum Field
{
	FIELD_EPOCH,
	FIELD_TIME,
	FIELD_WORKER,
	FIELD_SEQUENCE,
	FIELD_TICK,
	FIELD_ORDER,
	NUM_FIELDS
} Field;

static const struct
{
	const char *name;
	const char *long_name;
}			fields[NUM_FIELDS] = {
	{"epoch", "epoch"},
	{"time", "time_bits"},
	{"worker", "worker_bits"},
	{"sequence", "sequence_bits"},
	{"tick", "tick"},
	{"order", "order"}
};

static const char *const order_names[] = {
	[LAYOUT_WORKER_FIRST] = "time/worker/sequence",
	[LAYOUT_SEQUENCE_FIRST] = "time/sequence/worker"
};


/*
 * Scanning.  Each function moves *p past what it has read.
 */

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool
ends_value(char c)
{
	return c == '\0' || strchr(SEPARATORS, c) != NULL;
}

static void
skip_any(const char **p, const char *characters)
{
	*p += strspn(*p, characters);
}

/* Read a lower-case literal, written in either case, if it comes next. */
static bool
take(const char **p, const char *literal)
{
	const char *next = *p;

	while (*literal)
		if (ascii_lower(*next++) != *literal++)
			return false;
	*p = next;
	return true;
}

/* Read exactly so many digits. */
static bool
take_digits(const char **p, int count, int *value)
{
	for (*value = 0; count > 0 && is_digit(**p); count--)
		*value = *value * 10 + (*(*p)++ - '0');
	return count == 0;
}

/* Read a value that consists of digits and this unit, if one comes next. */
static bool
take_number(const char **p, const char *unit, int64_t *value)
{
	const char *end = *p;

	if (!is_digit(*end))
		return false;
	for (*value = 0; is_digit(*end) || (*end == '_' && is_digit(end[1])); end++)
		if (*end != '_' && *value < HUGE_NUMBER)
			*value = *value * 10 + (*end - '0');

	if (*unit != '\0')
		skip_any(&end, SPACES);
	if (!take(&end, unit) || !ends_value(*end))
		return false;
	*p = end;
	return true;
}

/*
 * Read a name or a key, and the spaces after it.  The copy is lower case and
 * fit for a message in any encoding: cut short, and reduced to ASCII.
 */
static void
take_word(const char **p, char word[WORD_SIZE])
{
	int			length = 0;

	for (; !ends_value(**p) && **p != '='; (*p)++)
		if (length < WORD_SIZE - 1)
			word[length++] = **p > ' ' && **p <= '~' ? ascii_lower(**p) : '?';
	word[length] = '\0';
	skip_any(p, SPACES);
}


/*
 * Epochs
 */

static bool
take_date(const char **p, CivilTime *t)
{
	return take_digits(p, 4, &t->year) && take(p, "-") &&
		take_digits(p, 2, &t->month) && take(p, "-") &&
		take_digits(p, 2, &t->day);
}

/* Read a time of day up to its milliseconds, and any zeros that follow them. */
static bool
take_time(const char **p, CivilTime *t)
{
	if (!take_digits(p, 2, &t->hour) || !take(p, ":") || !take_digits(p, 2, &t->minute))
		return false;
	if (!take(p, ":"))
		return true;
	if (!take_digits(p, 2, &t->second))
		return false;
	if (take(p, "."))
	{
		if (!is_digit(**p))
			return false;
		for (int unit = 100; unit > 0 && is_digit(**p); unit /= 10)
			t->ms += unit * (*(*p)++ - '0');
		skip_any(p, "0");
	}
	return true;
}

/* Read a time zone, as seconds east of Greenwich. */
static bool
take_zone(const char **p, int *offset)
{
	int			sign = **p == '-' ? -1 : 1;
	int			hours;
	int			minutes = 0;
	int			seconds = 0;

	*offset = 0;
	if (take(p, "z") || take(p, "utc") || take(p, "gmt"))
		return true;
	if (!take(p, "+") && !take(p, "-"))
		return false;

	if (!take_digits(p, strspn(*p, DIGITS) == 1 ? 1 : 2, &hours))
		return false;
	if ((take(p, ":") || is_digit(**p)) && !take_digits(p, 2, &minutes))
		return false;
	if (take(p, ":") && !take_digits(p, 2, &seconds))
		return false;

	*offset = sign * ((hours * 60 + minutes) * 60 + seconds);
	return hours < 16 && minutes < 60 && seconds < 60;
}

static bool
parse_iso_epoch(const char **p, int64_t *epoch_ms, LayoutError *error)
{
	CivilTime	t = {0};
	bool		has_time;
	int			offset;

	if (!take_date(p, &t) || is_digit(**p))
		return layout_refuse(error, EPOCH_HINT, "epoch is neither a date nor Unix milliseconds");

	has_time = take(p, "t");
	if (!has_time)
	{
		skip_any(p, SPACES);
		has_time = is_digit(**p);
	}
	if (has_time && !take_time(p, &t))
		return layout_refuse(error, EPOCH_HINT, "epoch has a malformed time of day");
	if (is_digit(**p))
		return layout_refuse(error, EPOCH_HINT, "epoch is not a whole millisecond");
	if (!civil_is_valid(&t))
		return layout_refuse(error, NULL, "epoch is a date or time that does not exist");

	skip_any(p, SPACES);
	if (!take_zone(p, &offset))
		return layout_refuse(error, EPOCH_HINT, "epoch must end in a time zone: Z, UTC, GMT or a numeric offset");

	/* POSIX and PostgreSQL put UTC+8 west of Greenwich, and Java east. */
	if (**p == '+' || **p == '-')
		return layout_refuse(error, "Write the offset alone, such as +08 for eight hours east of Greenwich.",
							 "epoch has both a time zone and an offset");
	if (!ends_value(**p))
		return layout_refuse(error, "Put a space, a comma or a semicolon between fields.",
							 "epoch has more text after its time zone");

	*epoch_ms = ms_from_civil(&t) - offset * 1000;
	return true;
}

/* Are the digits those of a recent date and time, without the punctuation? */
static bool
reads_as_date(int64_t number, CivilTime *t)
{
	/* YYYYMMDDhhmmss, YYYYMMDDhhmm and YYMMDDhhmmss, each made the first */
	const int64_t readings[] = {
		number,
		number < INT64_C(1000000000000) ? number * 100 : 0,
		number < INT64_C(400000000000) ? number + INT64_C(20000000000000) : 0
	};

	for (size_t i = 0; i < sizeof(readings) / sizeof(readings[0]); i++)
	{
		int			date = (int) (readings[i] / 1000000 % 1000000000);
		int			time = (int) (readings[i] % 1000000);

		*t = (CivilTime) {date / 10000, date / 100 % 100, date % 100, time / 10000, time / 100 % 100, time % 100};
		if (readings[i] < INT64_C(22000000000000) && t->year >= 1900 && civil_is_valid(t))
			return true;
	}
	return false;
}

static bool
parse_epoch(const char **p, int64_t *epoch_ms, LayoutError *error)
{
	CivilTime	t;
	char		hint[sizeof(error->hint)];

	if (take_number(p, "ms", epoch_ms))
		return true;
	if (!take_number(p, "", epoch_ms) && !take_number(p, "l", epoch_ms))
		return parse_iso_epoch(p, epoch_ms, error);

	if (**p == ',' && is_digit((*p)[1]))
		return layout_refuse(error, EPOCH_HINT, "epoch has commas between its digits");
	if (*epoch_ms != 0 && *epoch_ms < MIN_PLAUSIBLE_MS)
		return layout_refuse(error, EPOCH_HINT, "epoch is too small to be Unix milliseconds");
	if (!reads_as_date(*epoch_ms, &t))
		return true;

	snprintf(hint, sizeof(hint), "Write %04d-%02d-%02dT%02d:%02d:%02dZ for the date in UTC, or %lldms for the milliseconds.",
			 t.year, t.month, t.day, t.hour, t.minute, t.second, (long long) *epoch_ms);
	return layout_refuse(error, hint, "epoch could be a date and time, or Unix milliseconds");
}


/*
 * Layouts
 */

static const Layout *
find_layout(const char *name)
{
	for (const NamedLayout *named = named_layouts; named->name; named++)
		if (strcmp(name, named->name) == 0)
			return named->layout;
	return NULL;
}

/* Returns NUM_FIELDS if there is no such field. */
static Field
find_field(const char *key)
{
	Field		field = 0;

	while (field < NUM_FIELDS &&
		   strcmp(key, fields[field].name) != 0 &&
		   strcmp(key, fields[field].long_name) != 0)
		field++;
	return field;
}

/* Add to a string as far as its buffer allows. */
#define append(buffer, size, ...) snprintf((buffer) + strlen(buffer), (size) - strlen(buffer), __VA_ARGS__)

static bool
refuse_name(const char *name, LayoutError *error)
{
	layout_refuse(error, "The names are", "unknown name \"%s\"", name);

	for (const NamedLayout *named = named_layouts; named->name; named++)
		append(error->hint, sizeof(error->hint), " %s%s", named->name, named[1].name ? "," : ".");
	return false;
}

static bool
parse_tick(const char **p, int64_t *tick_ms, LayoutError *error)
{
	if (take_number(p, "ms", tick_ms))
		return true;
	if (!take_number(p, "s", tick_ms))
		return layout_refuse(error, "Write it like tick=10ms or tick=1s.",
							 "tick must be a whole number followed by ms or s");
	if (*tick_ms <= LAYOUT_MAX_TICK_MS)
		*tick_ms *= 1000;
	return true;
}

/* An unknown order is left for layout_from_spec() to refuse. */
static int
take_order(const char **p)
{
	char		word[WORD_SIZE];

	take_word(p, word);
	for (int order = LAYOUT_WORKER_FIRST; order <= LAYOUT_SEQUENCE_FIRST; order++)
		if (strcmp(word, order_names[order]) == 0)
			return order;
	return -1;
}

static bool
parse_value(const char **p, Field field, const char *key, int64_t *value, LayoutError *error)
{
	switch (field)
	{
		case FIELD_EPOCH:
			return parse_epoch(p, value, error);
		case FIELD_TICK:
			return parse_tick(p, value, error);
		case FIELD_ORDER:
			*value = take_order(p);
			return true;
		default:
			return take_number(p, "", value) ||
				layout_refuse(error, NULL, "%s must be a number of bits", key);
	}
}

static bool
parse_quoted_value(const char **p, Field field, const char *key, int64_t *value, LayoutError *error)
{
	const char *closing = strchr(*p + 1, **p);
	char		inside[VALUE_SIZE];
	const char *rest = inside;

	if (closing == NULL)
		return layout_refuse(error, NULL, "%s lacks its closing quote", key);
	if (closing - *p > VALUE_SIZE)
		return layout_refuse(error, NULL, "%s has too much text in its quotes", key);
	snprintf(inside, sizeof(inside), "%.*s", (int) (closing - *p - 1), *p + 1);
	*p = closing + 1;

	skip_any(&rest, SPACES);
	if (!parse_value(&rest, field, key, value, error))
		return false;
	skip_any(&rest, SPACES);
	return *rest == '\0' || layout_refuse(error, NULL, "%s has too much text in its quotes", key);
}

static bool
parse_fields(const char *p, Layout *layout, LayoutError *error)
{
	LayoutSpec	spec;
	bool		seen[NUM_FIELDS] = {false};
	int64_t		values[NUM_FIELDS] = {
		[FIELD_TIME] = layout_default.time_bits,
		[FIELD_WORKER] = layout_default.worker_bits,
		[FIELD_SEQUENCE] = layout_default.sequence_bits,
		[FIELD_TICK] = 1,
		[FIELD_ORDER] = LAYOUT_WORKER_FIRST
	};

	for (skip_any(&p, SEPARATORS); *p; skip_any(&p, SEPARATORS))
	{
		char		key[WORD_SIZE];
		Field		field;

		take_word(&p, key);
		field = find_field(key);
		if (find_layout(key))
			return layout_refuse(error, FIELDS_HINT, "name \"%s\" must stand alone", key);
		if (field == NUM_FIELDS)
			return layout_refuse(error, FIELDS_HINT, "unknown field \"%s\"", key);
		if (seen[field])
			return layout_refuse(error, NULL, "%s is given twice", fields[field].name);
		seen[field] = true;

		if (!take(&p, "="))
			return layout_refuse(error, FIELDS_HINT, "%s must be followed by \"=\"", key);
		skip_any(&p, SPACES);
		if (!(*p == '"' || *p == '\'' ? parse_quoted_value : parse_value) (&p, field, key, &values[field], error))
			return false;
	}

	if (!seen[FIELD_EPOCH])
		return layout_refuse(error, FIELDS_HINT, "epoch is missing");

	spec.epoch_ms = values[FIELD_EPOCH];
	spec.time_bits = values[FIELD_TIME];
	spec.worker_bits = values[FIELD_WORKER];
	spec.sequence_bits = values[FIELD_SEQUENCE];
	spec.tick_ms = values[FIELD_TICK];
	spec.order = values[FIELD_ORDER];
	return layout_from_spec(&spec, layout, error);
}

/* Read a layout from text, or say what is wrong with it. */
bool
layout_parse(const char *text, Layout *layout, LayoutError *error)
{
	const char *p = text;
	char		name[WORD_SIZE];
	const Layout *named;

	skip_any(&p, SPACES);
	take_word(&p, name);
	if (*p != '\0')
		return parse_fields(text, layout, error);

	named = find_layout(name);
	if (named == NULL)
		return refuse_name(name, error);
	*layout = *named;
	return true;
}

/*
 * Write a layout's name if it has one, or else its fields.  Release 1.0.0 knows
 * neither tick nor order, so those are left out where they are the default.
 */
void
layout_print(const Layout *layout, char text[LAYOUT_TEXT_SIZE])
{
	CivilTime	t;

	for (const NamedLayout *named = named_layouts; named->name; named++)
	{
		if (layout_equal(layout, named->layout))
		{
			snprintf(text, LAYOUT_TEXT_SIZE, "%s", named->name);
			return;
		}
	}

	t = civil_from_ms(layout->epoch_ms);
	snprintf(text, LAYOUT_TEXT_SIZE,
			 "epoch=%04d-%02d-%02dT%02d:%02d:%02d.%03dZ time=%d worker=%d sequence=%d",
			 t.year, t.month, t.day, t.hour, t.minute, t.second, t.ms,
			 layout->time_bits, layout->worker_bits, layout->sequence_bits);

	if (layout_tick_ms(layout) == 1000)
		append(text, LAYOUT_TEXT_SIZE, " tick=1s");
	else if (layout_tick_ms(layout) != 1)
		append(text, LAYOUT_TEXT_SIZE, " tick=%dms", layout_tick_ms(layout));
	if (layout->order != LAYOUT_WORKER_FIRST)
		append(text, LAYOUT_TEXT_SIZE, " order=%s", order_names[layout->order]);
}
