/*-------------------------------------------------------------------------
 *
 * funcutil.c
 *	  Small things that SQL-callable functions share.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "runtime/compat.h"
#include "runtime/runtime.h"

/* The row of a function's OUT parameters.  "nulls" may be NULL for none. */
Datum
result_row(FunctionCallInfo fcinfo, const Datum *values, const bool *nulls)
{
	TupleDesc	desc;

	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	if (nulls == NULL)
		nulls = palloc0(desc->natts * sizeof(bool));
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(desc),
											 unconstify(Datum *, values), unconstify(bool *, nulls)));
}

/* An int8range */
Datum
result_range(IdRange range)
{
	RangeBound	lower = {.val = Int64GetDatum(range.start), .inclusive = true, .lower = true};
	RangeBound	upper = {.val = Int64GetDatum(range.end)};

	return RangeTypePGetDatum(compat_make_range(lookup_type_cache(INT8RANGEOID, TYPECACHE_RANGE_INFO),
												&lower, &upper));
}

Datum
result_interval(int64 microseconds)
{
	Interval   *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return IntervalPGetDatum(interval);
}

bool
may_execute(Oid function)
{
	return DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(function),
											CStringGetTextDatum("EXECUTE")));
}

/* A draw's null argument has a code of its own, unlike that of other functions. */
void
report_null_argument(const char *name)
{
	ereport(ERROR,
			errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("%s must not be null", name));
}

void
check_not_null(FunctionCallInfo fcinfo, int argument, const char *name)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be null", name));
}
