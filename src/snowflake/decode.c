/*-------------------------------------------------------------------------
 *
 * decode.c
 *	  SQL functions that convert between snowflake IDs and times.
 *
 * The limits on a layout make all of its instants valid timestamps, so
 * nothing here needs to check for overflow.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/timestamp.h"

#include "runtime/runtime.h"
#include "snowflake/snowflake.h"

StaticAssertDecl(LAYOUT_MAX_EPOCH_MS + (INT64_C(1) << LAYOUT_MAX_TIME_BITS) <
				 END_TIMESTAMP / 1000 + POSTGRES_EPOCH_MS,
				 "every layout must end within the range of timestamptz");

PG_FUNCTION_INFO_V1(snowflake_decode);
PG_FUNCTION_INFO_V1(snowflake_timestamp);
PG_FUNCTION_INFO_V1(snowflake_make_id);
PG_FUNCTION_INFO_V1(snowflake_min_id);
PG_FUNCTION_INFO_V1(snowflake_expires_at);

static IdFields
unpack_id(int64 id, const Layout *layout)
{
	IdFields	fields;

	if (!layout_unpack(layout, id, &fields))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ID %lld is out of range for snowflake layout \"%s\"",
					   (long long) id, layout_to_cstring(layout)),
				errdetail("The layout holds IDs from 0 to %lld.",
						  (long long) layout_max_id(layout)));
	return fields;
}

/* The function's row type, looked up once for each call site */
static TupleDesc
result_descriptor(FunctionCallInfo fcinfo)
{
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext old_context = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		TupleDesc	descriptor;

		if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		fcinfo->flinfo->fn_extra = BlessTupleDesc(descriptor);
		MemoryContextSwitchTo(old_context);
	}
	return fcinfo->flinfo->fn_extra;
}

Datum
snowflake_decode(PG_FUNCTION_ARGS)
{
	IdFields	fields = unpack_id(PG_GETARG_INT64(0), PG_GETARG_LAYOUT(1));
	Datum		values[] = {
		TimestampTzGetDatum(timestamp_from_ms(fields.ms)),
		Int32GetDatum(fields.worker),
		Int32GetDatum(fields.sequence)
	};
	bool		nulls[lengthof(values)] = {false};

	return HeapTupleGetDatum(heap_form_tuple(result_descriptor(fcinfo), values, nulls));
}

Datum
snowflake_timestamp(PG_FUNCTION_ARGS)
{
	IdFields	fields = unpack_id(PG_GETARG_INT64(0), PG_GETARG_LAYOUT(1));

	PG_RETURN_TIMESTAMPTZ(timestamp_from_ms(fields.ms));
}

static int32
check_field(const char *name, int32 value, int32 highest, const Layout *layout)
{
	if (value < 0 || value > highest)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s %d is out of range for snowflake layout \"%s\"",
					   name, value, layout_to_cstring(layout)),
				errdetail("The field holds values from 0 to %d.", highest));
	return value;
}

Datum
snowflake_make_id(PG_FUNCTION_ARGS)
{
	int64		ms = ms_from_timestamp(PG_GETARG_TIMESTAMPTZ(0));
	const Layout *layout = PG_GETARG_LAYOUT(3);
	int32		worker = check_field("worker ID", PG_GETARG_INT32(1), layout_max_worker(layout), layout);
	int32		sequence = check_field("sequence number", PG_GETARG_INT32(2), layout_max_sequence(layout), layout);

	if (!layout_holds_time(layout, ms))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time is out of range for snowflake layout \"%s\"", layout_to_cstring(layout)),
				ms < layout->epoch_ms ?
				errdetail("The layout holds times from %s on.",
						  timestamptz_to_str(timestamp_from_ms(layout->epoch_ms))) :
				errdetail("The layout holds times before %s.",
						  timestamptz_to_str(timestamp_from_ms(layout_end_ms(layout)))));

	PG_RETURN_INT64(layout_pack(layout, ms, worker, sequence));
}

/* The infinities convert to milliseconds beyond either end of any layout. */
Datum
snowflake_min_id(PG_FUNCTION_ARGS)
{
	int64		ms = ms_from_timestamp(PG_GETARG_TIMESTAMPTZ(0));
	const Layout *layout = PG_GETARG_LAYOUT(1);

	if (ms >= layout_end_ms(layout))
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("time is past the end of snowflake layout \"%s\"",
					   layout_to_cstring(layout)),
				errdetail("The layout holds times before %s.",
						  timestamptz_to_str(timestamp_from_ms(layout_end_ms(layout)))));

	PG_RETURN_INT64(layout_pack(layout, Max(ms, layout->epoch_ms), 0, 0));
}

Datum
snowflake_expires_at(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(timestamp_from_ms(layout_end_ms(PG_GETARG_LAYOUT(0))));
}
