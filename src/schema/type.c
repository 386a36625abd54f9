/*-------------------------------------------------------------------------
 *
 * type.c
 *	  Which IDs a column's type can hold.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/syscache.h"

#include "schema/schema.h"

/* The highest number of so many decimal digits, as far as IDs go */
static int64
all_nines(int32 digits)
{
	int64		power = 1;

	while (digits-- > 0)
	{
		if (pg_mul_s64_overflow(power, 10, &power))
			return PG_INT64_MAX;
	}
	return power - 1;
}

/* Zero if the type rounds some integers or holds none.  See numeric.c. */
static int64
numeric_capacity(int32 typmod)
{
	int32		precision = ((typmod - VARHDRSZ) >> 16) & 0xffff;
	int32		scale = (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;

	return scale < 0 ? 0 : all_nines(precision - scale);
}

static int64
number_capacity(Oid type, int32 typmod)
{
	switch (type)
	{
		case INT2OID:
			return PG_INT16_MAX;
		case INT4OID:
			return PG_INT32_MAX;
		case INT8OID:
			return PG_INT64_MAX;
		case FLOAT4OID:
			return INT64CONST(1) << FLT_MANT_DIG;
		case FLOAT8OID:
			return INT64CONST(1) << DBL_MANT_DIG;
		case NUMERICOID:
			return typmod < 0 ? PG_INT64_MAX : numeric_capacity(typmod);
		default:
			return 0;
	}
}

/* Unlike getBaseTypeAndTypmod(), this bears with a type that has just been dropped. */
static char
resolve_domains(Oid *type, int32 *typmod)
{
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(*type))))
	{
		FormData_pg_type form = *(Form_pg_type) GETSTRUCT(tuple);

		ReleaseSysCache(tuple);
		if (form.typtype != TYPTYPE_DOMAIN)
			return form.typcategory;
		*type = form.typbasetype;
		*typmod = form.typtypmod;
	}
	return TYPCATEGORY_INVALID;
}

ColumnType
column_type(const Column *column)
{
	ColumnType	type = {.base = column->type, .max_chars = PG_INT32_MAX};
	int32		typmod = column->typmod;

	type.is_text = resolve_domains(&type.base, &typmod) == TYPCATEGORY_STRING;
	if ((type.base == VARCHAROID || type.base == BPCHAROID) && typmod >= 0)
		type.max_chars = typmod - VARHDRSZ;

	type.capacity = type.is_text ? all_nines(type.max_chars) : number_capacity(type.base, typmod);
	type.holds_numbers = type.capacity > 0;
	if (!type.holds_numbers)
		type.capacity = PG_INT64_MAX;
	return type;
}

/* The highest ID that fits these columns and all that reference them */
int64
columns_capacity(List *columns)
{
	List	   *holders = columns_with_references(columns);
	int64		narrowest = PG_INT64_MAX;
	ListCell   *cell;

	foreach(cell, holders)
	{
		int64		capacity = column_type(lfirst(cell)).capacity;

		narrowest = Min(narrowest, capacity);
	}
	return narrowest;
}
