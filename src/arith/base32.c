/*-------------------------------------------------------------------------
 *
 * base32.c
 *	  IDs in Crockford's base 32: bare, as public IDs, as ULIDs and as TypeIDs.
 *
 * The locale must play no part, which rules out <ctype.h>.
 *
 *-------------------------------------------------------------------------
 */
#include <string.h>

#include "arith/arith.h"

static const char upper_digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
static const char lower_digits[] = "0123456789abcdefghjkmnpqrstvwxyz";

static bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static Chars
trim(Chars text)
{
	while (text.length > 0 && is_space(text.data[text.length - 1]))
		text.length--;
	while (text.length > 0 && is_space(text.data[0]))
		text = (Chars) {text.data + 1, text.length - 1};
	return text;
}

/* Returns -1 for a character that is no lower-case digit. */
static int
digit_value(int c)
{
	const char *digit = c != '\0' ? strchr(lower_digits, c) : NULL;

	return digit ? (int) (digit - lower_digits) : -1;
}

/* The same for what a person has copied by eye */
static int
lenient_digit_value(char c)
{
	char		lower = ascii_lower(c);

	return digit_value(lower == 'o' ? '0' : lower == 'i' || lower == 'l' ? '1' : lower);
}

static Chars
print_digits(UuidHalves bits, const char *digits, size_t count, char *code, size_t start)
{
	for (size_t i = count; i > 0; i--)
	{
		code[start + i - 1] = digits[bits.low & 31];
		bits = (UuidHalves) {bits.high >> 5, bits.high << 59 | bits.low >> 5};
	}
	return (Chars) {code, start + count};
}

static CodeResult
parse_int64(Chars code, size_t min_digits, int64_t *id)
{
	size_t		count = 0;
	bool		too_large = false;

	*id = 0;
	for (size_t i = 0; i < code.length; i++)
	{
		int			value = lenient_digit_value(code.data[i]);

		if (code.data[i] == '-')
			continue;
		if (value < 0)
			return CODE_MALFORMED;
		count++;
		if (*id > INT64_MAX >> 5)
			too_large = true;
		else
			*id = *id << 5 | value;
	}

	if (too_large)
		return CODE_TOO_LARGE;
	return count >= min_digits && count <= INT64_DIGITS ? CODE_OK : CODE_MALFORMED;
}

/* The digits have two bits to spare, at the top. */
static CodeResult
parse_uuid(Chars code, bool any_case, UuidHalves *id)
{
	if (code.length != UUID_DIGITS)
		return CODE_MALFORMED;

	*id = (UuidHalves) {0};
	for (size_t i = 0; i < code.length; i++)
	{
		int			value = digit_value(any_case ? ascii_lower(code.data[i]) : code.data[i]);

		if (value < 0)
			return CODE_MALFORMED;
		*id = (UuidHalves) {id->high << 5 | id->low >> 59, id->low << 5 | value};
	}
	return code.data[0] <= '7' ? CODE_OK : CODE_TOO_LARGE;
}

bool
prefix_is_valid(Chars prefix)
{
	if (prefix.length > MAX_PREFIX_LENGTH)
		return false;
	for (size_t i = 0; i < prefix.length; i++)
	{
		char		c = prefix.data[i];

		if (c == '_' ? i == 0 || i == prefix.length - 1 : c < 'a' || c > 'z')
			return false;
	}
	return true;
}

/* Returns where the digits start. */
static size_t
print_prefix(Chars prefix, char *code)
{
	if (prefix.length == 0)
		return 0;
	memcpy(code, prefix.data, prefix.length);
	code[prefix.length] = '_';
	return prefix.length + 1;
}

/* Take off what precedes the last underscore.  One that leads stays, as a bad digit. */
static Chars
take_prefix(Chars *code)
{
	for (size_t end = code->length; end > 1; end--)
	{
		if (code->data[end - 1] == '_')
		{
			Chars		prefix = {code->data, end - 1};

			*code = (Chars) {code->data + end, code->length - end};
			return prefix;
		}
	}
	return (Chars) {code->data, 0};
}

static bool
prefix_matches(Chars found, Chars wanted)
{
	size_t		same = 0;

	while (same < found.length && same < wanted.length && ascii_lower(found.data[same]) == wanted.data[same])
		same++;
	return same == found.length && same == wanted.length;
}

Chars
base32_print(int64_t id, char code[CODE_SIZE])
{
	return print_digits((UuidHalves) {.low = id}, upper_digits, INT64_DIGITS, code, 0);
}

CodeResult
base32_parse(Chars code, int64_t *id)
{
	return parse_int64(trim(code), 1, id);
}

Chars
public_id_print(int64_t id, Chars prefix, char code[CODE_SIZE])
{
	return print_digits((UuidHalves) {.low = id}, lower_digits, INT64_DIGITS, code, print_prefix(prefix, code));
}

/* Without all its digits, a word such as "admin" would be an ID. */
CodeResult
public_id_parse(Chars code, Chars prefix, int64_t *id)
{
	Chars		digits = trim(code);
	Chars		found = take_prefix(&digits);
	CodeResult	result = parse_int64(digits, INT64_DIGITS, id);

	return result == CODE_OK && !prefix_matches(found, prefix) ? CODE_OTHER_PREFIX : result;
}

Chars
ulid_print(UuidHalves id, char code[CODE_SIZE])
{
	return print_digits(id, upper_digits, UUID_DIGITS, code, 0);
}

CodeResult
ulid_parse(Chars code, UuidHalves *id)
{
	return parse_uuid(trim(code), true, id);
}

Chars
typeid_print(UuidHalves id, Chars prefix, char code[CODE_SIZE])
{
	return print_digits(id, lower_digits, UUID_DIGITS, code, print_prefix(prefix, code));
}

CodeResult
typeid_parse(Chars code, const Chars *prefix, UuidHalves *id)
{
	Chars		found = take_prefix(&code);
	CodeResult	result = prefix_is_valid(found) ? parse_uuid(code, false, id) : CODE_MALFORMED;

	return result == CODE_OK && prefix != NULL && !prefix_matches(found, *prefix) ? CODE_OTHER_PREFIX : result;
}
