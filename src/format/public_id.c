/*-------------------------------------------------------------------------
 *
 * public_id.c
 *	  SQL functions that make IDs fit to show: scrambling, and base 32.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "arith/arith.h"
#include "runtime/compat.h"

PG_FUNCTION_INFO_V1(leaf_scramble);
PG_FUNCTION_INFO_V1(leaf_unscramble);
PG_FUNCTION_INFO_V1(leaf_to_base32);
PG_FUNCTION_INFO_V1(leaf_from_base32);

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

/* Check the arguments (id, key, highest), and return their scrambler. */
static inline const Scrambler *
get_scrambler(FunctionCallInfo fcinfo)
{
	int64		id = PG_GETARG_INT64(0);
	const text *key = PG_GETARG_TEXT_PP(1);
	size_t		length = VARSIZE_ANY_EXHDR(key);
	int64		highest = PG_GETARG_INT64(2);
	const CachedScrambler *cached = fcinfo->flinfo->fn_extra;

	if (unlikely(id < 0 || id > highest))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ID %lld is outside the range from 0 to %lld", (long long) id, (long long) highest));

	if (cached == NULL || cached->scrambler.highest != highest ||
		cached->key_length != length || memcmp(cached->key, VARDATA_ANY(key), length) != 0)
		cached = cache_scrambler(fcinfo->flinfo, VARDATA_ANY(key), length, highest);
	return &cached->scrambler;
}

Datum
leaf_scramble(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(scramble(get_scrambler(fcinfo), PG_GETARG_INT64(0)));
}

Datum
leaf_unscramble(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(unscramble(get_scrambler(fcinfo), PG_GETARG_INT64(0)));
}

Datum
leaf_to_base32(PG_FUNCTION_ARGS)
{
	int64		id = PG_GETARG_INT64(0);
	char		code[BASE32_LENGTH];

	if (id < 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot write negative ID %lld in base 32", (long long) id));

	base32_print(id, code);
	PG_RETURN_TEXT_P(cstring_to_text_with_len(code, BASE32_LENGTH));
}

Datum
leaf_from_base32(PG_FUNCTION_ARGS)
{
	const text *code = PG_GETARG_TEXT_PP(0);
	int64_t		id;
	Base32Result result = base32_parse(VARDATA_ANY(code), VARSIZE_ANY_EXHDR(code), &id);

	if (result == BASE32_MALFORMED)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid base 32 code: \"%s\"", text_to_cstring(code)),
				errdetail("A code has 1 to %d digits and letters other than U, and any hyphens.", BASE32_LENGTH));
	if (result == BASE32_TOO_LARGE)
		ereport(ERROR,
				errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("base 32 code \"%s\" is out of range for type bigint", text_to_cstring(code)));
	PG_RETURN_INT64(id);
}
