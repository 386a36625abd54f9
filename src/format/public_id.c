/*-------------------------------------------------------------------------
 *
 * public_id.c
 *	  SQL functions that make IDs fit to show: scrambling, and codes in base 32.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "format/private.h"
#include "runtime/compat.h"

PG_FUNCTION_INFO_V1(leaf_scramble);
PG_FUNCTION_INFO_V1(leaf_unscramble);
PG_FUNCTION_INFO_V1(leaf_to_base32);
PG_FUNCTION_INFO_V1(leaf_from_base32);
PG_FUNCTION_INFO_V1(leaf_encode_id);
PG_FUNCTION_INFO_V1(leaf_decode_id);
PG_FUNCTION_INFO_V1(leaf_to_ulid);
PG_FUNCTION_INFO_V1(leaf_from_ulid);
PG_FUNCTION_INFO_V1(leaf_to_typeid);
PG_FUNCTION_INFO_V1(leaf_from_typeid);

/* A call site's latest scrambler, with the key in the server's encoding */
typedef struct CachedScrambler
{
	Scrambler	scrambler;
	size_t		key_length;
	char		key[FLEXIBLE_ARRAY_MEMBER];
} CachedScrambler;

static pg_noinline CachedScrambler *
cache_scrambler(FmgrInfo *flinfo, const char *key, size_t length, int64 highest)
{
	const char *utf8 = pg_server_to_any(key, (int) length, PG_UTF8);
	CachedScrambler *cached;

	if (length == 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key must not be empty"));

	cached = MemoryContextAlloc(flinfo->fn_mcxt, offsetof(CachedScrambler, key) + length);
	cached->scrambler = scrambler_make(utf8, utf8 == key ? length : strlen(utf8), highest);
	cached->key_length = length;
	memcpy(cached->key, key, length);

	if (flinfo->fn_extra != NULL)
		pfree(flinfo->fn_extra);
	flinfo->fn_extra = cached;
	return cached;
}

static inline Chars
text_chars(const text *value)
{
	return (Chars) {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static Datum
text_datum(Chars chars)
{
	return PointerGetDatum(cstring_to_text_with_len(chars.data, (int) chars.length));
}

/* The key is the second argument of every function that has one. */
static inline const Scrambler *
get_scrambler(FunctionCallInfo fcinfo, int64 highest)
{
	Chars		key = text_chars(PG_GETARG_TEXT_PP(1));
	const CachedScrambler *cached = fcinfo->flinfo->fn_extra;

	if (cached == NULL || cached->scrambler.highest != highest ||
		cached->key_length != key.length || memcmp(cached->key, key.data, key.length) != 0)
		cached = cache_scrambler(fcinfo->flinfo, key.data, key.length, highest);
	return &cached->scrambler;
}

static inline int64
checked_id(int64 id, int64 highest)
{
	if (unlikely(id < 0 || id > highest))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ID %lld is outside the range from 0 to %lld", (long long) id, (long long) highest));
	return id;
}

static Chars
checked_prefix(const text *value)
{
	if (!prefix_is_valid(text_chars(value)))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid prefix: \"%s\"", text_to_cstring(value)),
				errdetail("A prefix has up to %d characters: the letters a to z, with any underscores between them.",
						  MAX_PREFIX_LENGTH));
	return text_chars(value);
}

/* The outcome of a reader whose first argument is the code, and whose last is or_null */
static Datum
refuse_code(FunctionCallInfo fcinfo, CodeResult result, const char *format, const char *rule, Chars prefix)
{
	if (!PG_GETARG_BOOL(PG_NARGS() - 1))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid %s: \"%s\"", format, TextDatumGetCString(PG_GETARG_DATUM(0))),
				result == CODE_MALFORMED ? errdetail("%s", rule) :
				result == CODE_TOO_LARGE ? errdetail("Its digits stand for too large a number.") :
				prefix.length == 0 ? errdetail("It must have no prefix.") :
				errdetail("It must have the prefix \"%.*s\".", (int) prefix.length, prefix.data));
	PG_RETURN_NULL();
}

Datum
leaf_scramble(PG_FUNCTION_ARGS)
{
	int64		id = checked_id(PG_GETARG_INT64(0), PG_GETARG_INT64(2));

	PG_RETURN_INT64(scramble(get_scrambler(fcinfo, PG_GETARG_INT64(2)), id));
}

Datum
leaf_unscramble(PG_FUNCTION_ARGS)
{
	int64		id = checked_id(PG_GETARG_INT64(0), PG_GETARG_INT64(2));

	PG_RETURN_INT64(unscramble(get_scrambler(fcinfo, PG_GETARG_INT64(2)), id));
}

Datum
leaf_to_base32(PG_FUNCTION_ARGS)
{
	int64		id = PG_GETARG_INT64(0);
	char		code[CODE_SIZE];

	if (id < 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot write negative ID %lld in base 32", (long long) id));
	return text_datum(base32_print(id, code));
}

Datum
leaf_from_base32(PG_FUNCTION_ARGS)
{
	const text *code = PG_GETARG_TEXT_PP(0);
	int64_t		id;
	CodeResult	result = base32_parse(text_chars(code), &id);

	if (result == CODE_MALFORMED)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid base 32 code: \"%s\"", text_to_cstring(code)),
				errdetail("A code has 1 to %d digits and letters other than U, and any hyphens.", INT64_DIGITS));
	if (result == CODE_TOO_LARGE)
		ereport(ERROR,
				errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("base 32 code \"%s\" is out of range for type bigint", text_to_cstring(code)));
	PG_RETURN_INT64(id);
}

Datum
leaf_encode_id(PG_FUNCTION_ARGS)
{
	int64		id = checked_id(PG_GETARG_INT64(0), PG_INT64_MAX);
	Chars		prefix = checked_prefix(PG_GETARG_TEXT_PP(2));
	char		code[CODE_SIZE];

	return text_datum(public_id_print(scramble(get_scrambler(fcinfo, PG_INT64_MAX), id), prefix, code));
}

Datum
leaf_decode_id(PG_FUNCTION_ARGS)
{
	const Scrambler *scrambler = get_scrambler(fcinfo, PG_INT64_MAX);
	Chars		prefix = checked_prefix(PG_GETARG_TEXT_PP(2));
	int64_t		id;
	CodeResult	result = public_id_parse(text_chars(PG_GETARG_TEXT_PP(0)), prefix, &id);

	if (result != CODE_OK)
		return refuse_code(fcinfo, result, "public ID",
						   "After any prefix and its underscore come 13 digits and letters other than U.", prefix);
	PG_RETURN_INT64(unscramble(scrambler, id));
}

Datum
leaf_to_ulid(PG_FUNCTION_ARGS)
{
	char		code[CODE_SIZE];

	return text_datum(ulid_print(uuid_halves(PG_GETARG_UUID_P(0)), code));
}

Datum
leaf_from_ulid(PG_FUNCTION_ARGS)
{
	UuidHalves	id;
	CodeResult	result = ulid_parse(text_chars(PG_GETARG_TEXT_PP(0)), &id);

	if (result != CODE_OK)
		return refuse_code(fcinfo, result, "ULID", "A ULID has 26 digits and letters other than I, L, O and U.", (Chars) {0});
	return uuid_datum(id);
}

Datum
leaf_to_typeid(PG_FUNCTION_ARGS)
{
	char		code[CODE_SIZE];

	return text_datum(typeid_print(uuid_halves(PG_GETARG_UUID_P(0)), checked_prefix(PG_GETARG_TEXT_PP(1)), code));
}

/* Not strict, since a null prefix accepts any. */
Datum
leaf_from_typeid(PG_FUNCTION_ARGS)
{
	Chars		prefix = PG_ARGISNULL(1) ? (Chars) {0} : checked_prefix(PG_GETARG_TEXT_PP(1));
	UuidHalves	id;
	CodeResult	result;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(2))
		PG_RETURN_NULL();

	result = typeid_parse(text_chars(PG_GETARG_TEXT_PP(0)), PG_ARGISNULL(1) ? NULL : &prefix, &id);
	if (result != CODE_OK)
		return refuse_code(fcinfo, result, "TypeID",
						   "A TypeID is in lower case, without spaces. "
						   "After any prefix of letters and its underscore come 26 digits and letters other than i, l, o and u.",
						   prefix);
	return uuid_datum(id);
}
