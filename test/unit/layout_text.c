/*-------------------------------------------------------------------------
 *
 * layout_text.c
 *	  Round trips of the text form of layouts, and fuzzing of its parser.
 *
 *-------------------------------------------------------------------------
 */
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "random_layout.h"
#include "arith/arith.h"

#define CASES		50000
#define TEXT_SIZE	512

static void append(char *text, const char *format,...) __attribute__((format(printf, 2, 3)));

static void
append(char *text, const char *format,...)
{
	size_t		used = strlen(text);
	va_list		args;

	va_start(args, format);
	vsnprintf(text + used, TEXT_SIZE - used, format, args);
	va_end(args);
}

static const char *
random_padding(void)
{
	static const char *const paddings[] = {"", "", " ", "  ", "\t", "\r\n"};

	return RANDOM_ELEMENT(paddings);
}

/* Write an instant in a random time zone, by the C library's calendar. */
static void
append_iso_epoch(char *text, int64_t epoch_ms)
{
	static const int offset_units[] = {3600, 60, 1};
	int			unit = RANDOM_ELEMENT(offset_units);
	int			offset = one_in(3) ? 0 : random_between(-57599, 57599) / unit * unit;
	int			ms = (epoch_ms % 1000 + 1000) % 1000;
	time_t		local;
	struct tm	tm;

	if (epoch_ms + offset * 1000 < LAYOUT_MIN_EPOCH_MS ||
		epoch_ms + offset * 1000 > LAYOUT_MAX_EPOCH_MS)
		offset = 0;
	local = (epoch_ms - ms) / 1000 + offset;
	gmtime_r(&local, &tm);

	append(text, "%04d-%02d-%02d%c%02d:%02d", tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday,
		   one_in(2) ? 'T' : ' ', tm.tm_hour, tm.tm_min);
	if (ms != 0 && ms % 100 == 0)
		append(text, ":%02d.%d", tm.tm_sec, ms / 100);
	else if (ms != 0 || one_in(3))
		append(text, ":%02d.%03d%s", tm.tm_sec, ms, one_in(2) ? "000" : "");
	else if (tm.tm_sec != 0 || one_in(2))
		append(text, ":%02d", tm.tm_sec);

	append(text, "%s", random_padding());
	if (offset == 0 && one_in(2))
	{
		append(text, "%s", one_in(2) ? "Z" : one_in(2) ? "UTC" : "GMT");
		return;
	}
	append(text, "%c%02d", offset < 0 ? '-' : '+', abs(offset) / 3600);
	if (offset % 60 != 0)
		append(text, ":%02d:%02d", abs(offset) / 60 % 60, abs(offset) % 60);
	else if (offset % 3600 != 0 || one_in(2))
		append(text, "%s%02d", one_in(2) ? ":" : "", abs(offset) / 60 % 60);
}

/* Write a layout in one of the many ways that a person might. */
static void
spell_randomly(const Layout *layout, char *text)
{
	static const char *const keys[] = {"epoch", "time", "worker", "sequence", "tick", "order"};
	static const char *const separators[] = {" ", ",", ", ", " , ", "; ", "\n\t"};
	const int64_t values[] = {LAYOUT_ARGS(*layout)};
	const int64_t defaults[] = {0, 41, 10, 12, 1, LAYOUT_WORKER_FIRST};
	bool		done[6] = {false};

	strcpy(text, random_padding());
	for (int left = 6; left > 0; left--)
	{
		const char *quote = one_in(4) ? "\"" : one_in(4) ? "'" : "";
		int			field;

		do
			field = random_between(0, 5);
		while (done[field]);
		done[field] = true;
		if (field > 0 && values[field] == defaults[field] && one_in(2))
			continue;

		append(text, "%s%s", keys[field], field >= 1 && field <= 3 && one_in(2) ? "_bits" : "");
		append(text, "%s=", random_padding());
		append(text, "%s%s", random_padding(), quote);
		if (field == 5)
			append(text, "time/%s", values[field] == LAYOUT_WORKER_FIRST ? "worker/sequence" : "sequence/worker");
		else if (field == 4 && values[field] == 1000 && one_in(2))
			append(text, "1s");
		else if (field == 4)
			append(text, "%" PRId64 "%sms", values[field], random_padding());
		else if (field > 0)
			append(text, "%" PRId64, values[field]);
		else if (values[field] >= INT64_C(1000000000000) && values[field] < INT64_C(10000000000000))
			append(text, "%" PRId64 "%s", values[field], one_in(2) ? "L" : "");
		else if (values[field] >= 0 && one_in(4))
			append(text, "%" PRId64 "ms", values[field]);
		else
			append_iso_epoch(text, values[field]);
		append(text, "%s%s", quote, left > 1 ? RANDOM_ELEMENT(separators) : random_padding());
	}

	for (char *c = text; *c; c++)
		if (one_in(4))
			*c = one_in(2) ? toupper(*c) : tolower(*c);
}

/* Replace a short stretch of the text with a stray byte, a token or nothing. */
static void
mutate(char *text)
{
	static const char *const tokens[] = {
		"", "", "=", ",", " ", "-", "+", ":", ".", "T", "Z", "0", "9", "%s", "\"", "'", "_", ";", "L",
		"tick=", "order=", "ms", "s", "/", "epoch=", "time", "default", "99999999999999999999999999999999999999999"
	};
	char		byte[] = {(char) random_between(1, 255), '\0'};
	char		tail[TEXT_SIZE];
	size_t		start = random_between(0, strlen(text));
	size_t		cut = one_in(10) ? TEXT_SIZE : random_between(0, 2);

	strcpy(tail, text + start + strnlen(text + start, cut));
	text[start] = '\0';
	append(text, "%s%s", one_in(4) ? byte : RANDOM_ELEMENT(tokens), tail);
}

static bool
parses_as(const char *text, const Layout *expected)
{
	Layout		parsed;
	LayoutError error;

	return layout_parse(text, &parsed, &error) && layout_equal(&parsed, expected);
}

static bool
is_printable_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return *text == '\0';
}

static void
printed_layouts_parse_back(void)
{
	Layout		layout = random_layout();
	char		text[LAYOUT_TEXT_SIZE];

	layout_print(&layout, text);
	CHECK(parses_as(text, &layout), "\"%s\", " LAYOUT_FORMAT, text, LAYOUT_ARGS(layout));
}

static void
every_spelling_means_the_same(void)
{
	Layout		layout = random_layout();
	char		text[TEXT_SIZE];

	/* Favor round epochs and default widths, which have more spellings. */
	if (one_in(2))
		layout = (Layout) {layout.epoch_ms / 60000 * 60000, 41, 10, 12};

	spell_randomly(&layout, text);
	CHECK(parses_as(text, &layout), "\"%s\", " LAYOUT_FORMAT, text, LAYOUT_ARGS(layout));
}

static void
named_layouts_print_as_names(void)
{
	for (const NamedLayout *named = named_layouts; named->name; named++)
	{
		char		text[LAYOUT_TEXT_SIZE];

		layout_print(named->layout, text);
		CHECK(parses_as(named->name, named->layout) &&
			  parses_as(text, named->layout) && !strchr(text, '='),
			  "%s prints as \"%s\"", named->name, text);
	}
}

static void
only_real_dates_are_accepted(void)
{
	int			year = one_in(2) ? random_between(1, 9999) : random_between(1, 99) * 100;
	int			month = random_between(0, 13);
	int			day = random_edgy(0, 30) + 2 * one_in(2);
	struct tm	tm = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
	char		text[TEXT_SIZE] = "";
	Layout		layout;
	LayoutError error;

	/* This moves a date that does not exist into another month. */
	timegm(&tm);

	append(text, "epoch=%04d-%02d-%02dZ", year, month, day);
	CHECK(layout_parse(text, &layout, &error) == (tm.tm_mon == month - 1), "\"%s\"", text);
}

static void
a_date_without_punctuation_is_refused(void)
{
	static const char *const formats[] = {"epoch=%Y%m%d%H%M%S", "epoch=%Y%m%d%H%M", "epoch=%y%m%d%H%M%S"};
	time_t		instant = random_between(1262304000, 2208988799);	/* 2010 to 2039 */
	char		text[TEXT_SIZE];
	struct tm	tm;
	Layout		layout;
	LayoutError error;

	strftime(text, sizeof(text), RANDOM_ELEMENT(formats), gmtime_r(&instant, &tm));
	CHECK(!layout_parse(text, &layout, &error) && strstr(error.message, "could be a date"), "\"%s\"", text);
}

static void
damaged_text_is_refused_or_valid(void)
{
	Layout		layout = random_layout();
	char		text[TEXT_SIZE];
	char	   *exact_copy;
	bool		accepted;
	LayoutError error = {0};

	if (one_in(10))
		layout_print(&layout_default, text);
	else
		spell_randomly(&layout, text);
	do
		mutate(text);
	while (one_in(2));

	/* On the heap, a sanitizer sees any read past the end. */
	exact_copy = strdup(text);
	accepted = layout_parse(exact_copy, &layout, &error);
	free(exact_copy);

	if (accepted)
	{
		char		printed[LAYOUT_TEXT_SIZE];

		layout_print(&layout, printed);
		CHECK(parses_as(printed, &layout), "\"%s\" prints as \"%s\"", text, printed);
	}
	else
		CHECK(error.message[0] && is_printable_ascii(error.message) &&
			  (!error.hint[0] || error.hint[strlen(error.hint) - 1] == '.'),
			  "\"%s\" gives \"%s\", \"%s\"", text, error.message, error.hint);
}

int
main(void)
{
	PROPERTY(printed_layouts_parse_back, CASES);
	PROPERTY(every_spelling_means_the_same, CASES);
	PROPERTY(named_layouts_print_as_names, 1);
	PROPERTY(only_real_dates_are_accepted, CASES);
	PROPERTY(a_date_without_punctuation_is_refused, CASES);
	PROPERTY(damaged_text_is_refused_or_valid, CASES);
	for (int seed = 1; seed <= 4; seed++)
		FUZZ(damaged_text_is_refused_or_valid, CASES, seed);
	return done_testing();
}
