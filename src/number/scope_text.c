/*-------------------------------------------------------------------------
 *
 * scope_text.c
 *	  The text that stands for a scope.
 *
 * It is stored, as part of a counter's key.  Were it to depend on a setting or a
 * release, one scope would have two counters, and its numbers would repeat.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

#include "number/private.h"
#include "runtime/compat.h"

bool
scope_type_is_supported(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID ||
		type == INT2OID || type == INT4OID || type == INT8OID ||
		type == UUIDOID || type == DATEOID;
}

static int
print_date(DateADT date, char *buffer)
{
	struct pg_tm fields;

	if (DATE_NOT_FINITE(date))
		EncodeSpecialDate(date, buffer);
	else
	{
		j2date(date + POSTGRES_EPOCH_JDATE, &fields.tm_year, &fields.tm_mon, &fields.tm_mday);
		EncodeDateOnly(&fields, USE_ISO_DATES, buffer);
	}
	return (int) strlen(buffer);
}

static int
print_scope(Oid type, Datum value, char *buffer)
{
	switch (type)
	{
		case INT2OID:
			return pg_ltoa(DatumGetInt16(value), buffer);
		case INT4OID:
			return pg_ltoa(DatumGetInt32(value), buffer);
		case INT8OID:
			return pg_lltoa(DatumGetInt64(value), buffer);
		case DATEOID:
			return print_date(DatumGetDateADT(value), buffer);
		case UUIDOID:
			return (int) strlcpy(buffer, DatumGetCString(DirectFunctionCall1(uuid_out, value)), SCOPE_BUFFER_SIZE);
		default:
			elog(ERROR, "unexpected type %u of a scope", type);
	}
	pg_unreachable();
}

void
scope_to_text(Oid type, Datum value, ScopeText *scope)
{
	if (type == TEXTOID || type == VARCHAROID || type == BPCHAROID)
	{
		text	   *string = DatumGetTextPP(value);

		scope->data = VARDATA_ANY(string);
		scope->length = (int) VARSIZE_ANY_EXHDR(string);

		/* Padding does not count, as in the cast that a function call makes. */
		if (type == BPCHAROID)
			scope->length = bpchartruelen(VARDATA_ANY(string), scope->length);
	}
	else
	{
		scope->data = scope->buffer;
		scope->length = print_scope(type, value, scope->buffer);
	}
}

/* The escapes keep ("a/b", "c") apart from ("a", "b/c"). */
void
scope_join(const ScopeText *parts, int count, ScopeText *scope)
{
	StringInfoData joined;

	initStringInfo(&joined);
	for (int i = 0; i < count; i++)
	{
		if (i > 0)
			appendStringInfoChar(&joined, '/');
		for (const char *c = parts[i].data; c < parts[i].data + parts[i].length; c++)
		{
			if (*c == '/' || *c == '\\')
				appendStringInfoChar(&joined, '\\');
			appendStringInfoChar(&joined, *c);
		}
	}
	scope->data = joined.data;
	scope->length = joined.len;
}

/* One C function serves a draw's overloads, so ask which was called. */
Oid
scope_type_of_call(const FmgrInfo *flinfo)
{
	Oid		   *types;
	int			count;

	get_func_signature(flinfo->fn_oid, &types, &count);
	return types[1];
}
