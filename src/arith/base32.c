/*-------------------------------------------------------------------------
 *
 * base32.c
 *	  IDs in Crockford's base 32.
 *
 *-------------------------------------------------------------------------
 */
#include <stdbool.h>
#include <string.h>

#include "arith/arith.h"

static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/* The ID is not negative.  The code is padded with zeros, and not terminated. */
void
base32_print(int64_t id, char code[BASE32_LENGTH])
{
	for (int i = BASE32_LENGTH - 1; i >= 0; i--, id >>= 5)
		code[i] = digits[id & 31];
}

/* Returns -1 for a character that is no digit.  The locale must play no part. */
static int
digit_value(int c)
{
	const char *digit;

	if (c >= 'a' && c <= 'z')
		c += 'A' - 'a';
	if (c == 'O')
		return 0;
	if (c == 'I' || c == 'L')
		return 1;
	digit = c != '\0' ? strchr(digits, c) : NULL;
	return digit ? (int) (digit - digits) : -1;
}

Base32Result
base32_parse(const char *code, size_t length, int64_t *id)
{
	size_t		count = 0;
	bool		too_large = false;

	*id = 0;
	for (size_t i = 0; i < length; i++)
	{
		int			value = digit_value(code[i]);

		if (code[i] == '-')
			continue;
		if (value < 0)
			return BASE32_MALFORMED;
		count++;
		if (*id > INT64_MAX >> 5)
			too_large = true;
		else
			*id = *id << 5 | value;
	}

	if (too_large)
		return BASE32_TOO_LARGE;
	return count >= 1 && count <= BASE32_LENGTH ? BASE32_OK : BASE32_MALFORMED;
}
