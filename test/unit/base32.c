/*-------------------------------------------------------------------------
 *
 * base32.c
 *	  Properties of base 32 codes.
 *
 *-------------------------------------------------------------------------
 */
#include <ctype.h>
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
	char		code_a[BASE32_LENGTH];
	char		code_b[BASE32_LENGTH];

	base32_print(a, code_a);
	base32_print(b, code_b);
	CHECK((memcmp(code_a, code_b, BASE32_LENGTH) < 0) == (a < b), "%" PRId64 " and %" PRId64, a, b);
}

static void
every_spelling_reads_back(void)
{
	int64_t		id = random_id();
	char		code[BASE32_LENGTH];
	char		spelled[2 * BASE32_LENGTH];
	int			start = 0;
	int			length = 0;
	int64_t		parsed;

	base32_print(id, code);
	while (start < BASE32_LENGTH - 1 && code[start] == '0' && !one_in(8))
		start++;
	for (int i = start; i < BASE32_LENGTH; i++)
	{
		int			c = code[i] == '0' ? "0O"[one_in(2)] : code[i] == '1' ? "1IL"[random_between(0, 2)] : code[i];

		spelled[length++] = (char) (one_in(2) ? tolower(c) : c);
		if (one_in(4))
			spelled[length++] = '-';
	}
	CHECK(base32_parse(spelled, length, &parsed) == BASE32_OK && parsed == id, "%.*s", length, spelled);
}

static void
one_changed_byte_is_judged_rightly(void)
{
	char		code[BASE32_LENGTH];
	int			at = random_between(0, BASE32_LENGTH - 1);
	int			byte = random_between(0, 255);
	Base32Result expected = BASE32_OK;
	int64_t		parsed;

	base32_print(random_id(), code);
	code[at] = (char) byte;
	if (byte != '-' && (!isalnum(byte) || toupper(byte) == 'U'))
		expected = BASE32_MALFORMED;
	else if (at == 0 && !strchr("01234567ILO-", toupper(byte)))
		expected = BASE32_TOO_LARGE;
	CHECK(base32_parse(code, BASE32_LENGTH, &parsed) == expected, "byte %d at %d", byte, at);
}

int
main(void)
{
	PROPERTY(codes_sort_as_numbers, CASES);
	PROPERTY(every_spelling_reads_back, CASES);
	PROPERTY(one_changed_byte_is_judged_rightly, CASES);
	return done_testing();
}
