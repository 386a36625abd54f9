/*-------------------------------------------------------------------------
 *
 * base32.c
 *	  Properties of base 32 codes.
 *
 *-------------------------------------------------------------------------
 */
#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "check.h"
#include "arith/arith.h"

#define CASES 100000

static int64_t
random_id(void)
{
	return random_edgy(0, INT64_MAX >> random_between(0, 62));
}

static void
codes_sort_as_numbers(void)
{
	int64_t		a = random_id();
	int64_t		b = random_id();
	char		code_a[CODE_SIZE];
	char		code_b[CODE_SIZE];

	base32_print(a, code_a);
	base32_print(b, code_b);
	CHECK((memcmp(code_a, code_b, INT64_DIGITS) < 0) == (a < b), "%" PRId64 " and %" PRId64, a, b);
}

static void
every_spelling_reads_back(void)
{
	int64_t		id = random_id();
	char		code[CODE_SIZE];
	char		spelled[2 * INT64_DIGITS];
	int			start = 0;
	int			length = 0;
	int64_t		parsed;

	base32_print(id, code);
	while (start < INT64_DIGITS - 1 && code[start] == '0' && !one_in(8))
		start++;
	for (int i = start; i < INT64_DIGITS; i++)
	{
		int			c = code[i] == '0' ? "0O"[one_in(2)] : code[i] == '1' ? "1IL"[random_between(0, 2)] : code[i];

		spelled[length++] = (char) (one_in(2) ? tolower(c) : c);
		if (one_in(4))
			spelled[length++] = '-';
	}
	CHECK(base32_parse((Chars) {spelled, length}, &parsed) == CODE_OK && parsed == id, "%.*s", length, spelled);
}

static void
one_changed_byte_is_judged_rightly(void)
{
	char		code[CODE_SIZE];
	int			at = random_between(0, INT64_DIGITS - 1);
	int			byte = random_between(0, 255);
	CodeResult	expected = CODE_OK;
	int64_t		parsed;

	base32_print(random_id(), code);
	code[at] = (char) byte;
	if (isspace(byte) && (at == 0 || at == INT64_DIGITS - 1))
		expected = CODE_OK;
	else if (byte != '-' && (!isalnum(byte) || toupper(byte) == 'U'))
		expected = CODE_MALFORMED;
	else if (at == 0 && !strchr("01234567ILO-", toupper(byte)))
		expected = CODE_TOO_LARGE;
	CHECK(base32_parse((Chars) {code, INT64_DIGITS}, &parsed) == expected, "byte %d at %d", byte, at);
}

static UuidHalves
random_uuid(void)
{
	return (UuidHalves) {one_in(4) ? -(uint64_t) one_in(2) : random_bits(), one_in(4) ? -(uint64_t) one_in(2) : random_bits()};
}

static bool
uuids_equal(UuidHalves a, UuidHalves b)
{
	return a.high == b.high && a.low == b.low;
}

static Chars
random_prefix(char buffer[MAX_PREFIX_LENGTH])
{
	size_t		length = random_edgy(0, MAX_PREFIX_LENGTH);

	for (size_t i = 0; i < length; i++)
		buffer[i] = i > 0 && i < length - 1 && one_in(4) ? '_' : (char) random_edgy('a', 'z');
	return (Chars) {buffer, length};
}

/* In any case, with white space around it */
static Chars
paste(Chars code, char buffer[CODE_SIZE + 2])
{
	size_t		length = 0;

	if (one_in(2))
		buffer[length++] = " \t\r\n"[random_between(0, 3)];
	for (size_t i = 0; i < code.length; i++)
		buffer[length++] = (char) (one_in(2) ? toupper(code.data[i]) : tolower(code.data[i]));
	if (one_in(2))
		buffer[length++] = " \t\r\n"[random_between(0, 3)];
	return (Chars) {buffer, length};
}

static void
a_public_id_reads_back_under_its_prefix_alone(void)
{
	char		buffers[4][CODE_SIZE + 2];
	int64_t		id = random_id();
	Chars		prefix = random_prefix(buffers[0]);
	Chars		other = one_in(2) ? random_prefix(buffers[1]) : (Chars) {prefix.data, prefix.length / 2};
	Chars		code = paste(public_id_print(id, prefix, buffers[2]), buffers[3]);
	bool		same = other.length == prefix.length && memcmp(other.data, prefix.data, prefix.length) == 0;
	int64_t		parsed;

	CHECK(public_id_parse(code, prefix, &parsed) == CODE_OK && parsed == id &&
		  public_id_parse(code, other, &parsed) == (same ? CODE_OK : CODE_OTHER_PREFIX),
		  "%.*s", (int) code.length, code.data);
}

static void
ulids_read_back_and_sort_as_uuids(void)
{
	char		buffers[3][CODE_SIZE + 2];
	UuidHalves	a = random_uuid();
	UuidHalves	b = random_uuid();
	Chars		code = ulid_print(a, buffers[0]);
	UuidHalves	parsed;

	CHECK(ulid_parse(paste(code, buffers[1]), &parsed) == CODE_OK && uuids_equal(parsed, a) &&
		  (memcmp(code.data, ulid_print(b, buffers[2]).data, UUID_DIGITS) < 0) == (a.high != b.high ? a.high < b.high : a.low < b.low),
		  "%.*s", (int) code.length, code.data);
}

/* The specification's grammar, and one spelling for each ID */
static void
a_damaged_typeid_is_judged_by_the_grammar(void)
{
	static regex_t grammar;
	char		prefix[MAX_PREFIX_LENGTH];
	char		text[CODE_SIZE + 2] = "";
	char		again[CODE_SIZE];
	Chars		code = typeid_print(random_uuid(), random_prefix(prefix), text);
	size_t		at = random_edgy(0, (int64_t) code.length - 1);
	UuidHalves	parsed;
	bool		accepted;

	if (grammar.re_nsub == 0)
		regcomp(&grammar, "^([a-z]([a-z_]{0,61}[a-z])?_)?[0-7][0-9a-hjkmnp-tv-z]{25}$", REG_EXTENDED);

	if (one_in(3))
		memmove(text + at + 1, text + at, code.length++ - at);
	if (one_in(5))
		memmove(text + at, text + at + 1, code.length-- - at);
	else
		text[at] = one_in(2) ? "_ -8uila"[random_between(0, 7)] : (char) random_between(1, 255);

	accepted = typeid_parse(code, NULL, &parsed) == CODE_OK;
	CHECK(accepted == (regexec(&grammar, text, 0, NULL, 0) == 0), "%s", text);
	CHECK(!accepted || memcmp(typeid_print(parsed, (Chars) {prefix, 0}, again).data, text + code.length - UUID_DIGITS, UUID_DIGITS) == 0,
		  "%s", text);
}

int
main(void)
{
	PROPERTY(codes_sort_as_numbers, CASES);
	PROPERTY(every_spelling_reads_back, CASES);
	PROPERTY(one_changed_byte_is_judged_rightly, CASES);
	PROPERTY(a_public_id_reads_back_under_its_prefix_alone, CASES);
	PROPERTY(ulids_read_back_and_sort_as_uuids, CASES);
	PROPERTY(a_damaged_typeid_is_judged_by_the_grammar, CASES);
	return done_testing();
}
