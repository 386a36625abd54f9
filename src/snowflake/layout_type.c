/*-------------------------------------------------------------------------
 *
 * layout_type.c
 *	  The SQL type snowflake_layout.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "libpq/pqformat.h"
#include "nodes/nodes.h"
#include "utils/timestamp.h"

#include "arith/arith.h"
#include "runtime/compat.h"
#include "runtime/runtime.h"
#include "snowflake/snowflake.h"

StaticAssertDecl(sizeof(Layout) == 16, "Layout must match the type's INTERNALLENGTH");

PG_FUNCTION_INFO_V1(snowflake_layout_in);
PG_FUNCTION_INFO_V1(snowflake_layout_out);
PG_FUNCTION_INFO_V1(snowflake_layout_recv);
PG_FUNCTION_INFO_V1(snowflake_layout_send);
PG_FUNCTION_INFO_V1(snowflake_layout_eq);
PG_FUNCTION_INFO_V1(snowflake_layout_ne);
PG_FUNCTION_INFO_V1(snowflake_layout_hash);
PG_FUNCTION_INFO_V1(make_snowflake_layout);

/* Returns only if the context asks for soft errors, as pg_input_is_valid does. */
static void
report_invalid_layout(const LayoutError *error, Node *context)
{
	errsave(context,
			errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid snowflake layout: %s", error->message),
			error->hint[0] ? errhint("%s", error->hint) : 0);
}

/* A layout's text form, palloc'd */
char *
layout_to_cstring(const Layout *layout)
{
	char	   *result = palloc(LAYOUT_TEXT_SIZE);

	layout_print(layout, result);
	return result;
}

Datum
snowflake_layout_in(PG_FUNCTION_ARGS)
{
	Layout	   *layout = palloc0(sizeof(Layout));
	LayoutError error;

	if (!layout_parse(PG_GETARG_CSTRING(0), layout, &error))
		report_invalid_layout(&error, fcinfo->context);
	PG_RETURN_POINTER(layout);
}

Datum
snowflake_layout_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(layout_to_cstring(PG_GETARG_LAYOUT(0)));
}

/*
 * The binary form is the epoch as an int64 of Unix milliseconds, then one
 * byte each for the widths of time, worker and sequence.  That is all that
 * release 1.0.0 knows.  Unless both are the default, there follow the tick as
 * an int16 of milliseconds, and one byte for the order.
 */
Datum
snowflake_layout_recv(PG_FUNCTION_ARGS)
{
	StringInfo	buf = (StringInfo) PG_GETARG_POINTER(0);
	Layout	   *layout = palloc(sizeof(Layout));
	LayoutSpec	spec = {.tick_ms = 1};
	LayoutError error;

	spec.epoch_ms = pq_getmsgint64(buf);
	spec.time_bits = pq_getmsgbyte(buf);
	spec.worker_bits = pq_getmsgbyte(buf);
	spec.sequence_bits = pq_getmsgbyte(buf);
	if (buf->len - buf->cursor >= 3)
	{
		spec.tick_ms = pq_getmsgint(buf, 2);
		spec.order = pq_getmsgbyte(buf);
	}
	if (!layout_from_spec(&spec, layout, &error))
		report_invalid_layout(&error, NULL);
	PG_RETURN_POINTER(layout);
}

Datum
snowflake_layout_send(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(0);
	StringInfoData buf;

	pq_begintypsend(&buf);
	pq_sendint64(&buf, layout->epoch_ms);
	pq_sendbyte(&buf, layout->time_bits);
	pq_sendbyte(&buf, layout->worker_bits);
	pq_sendbyte(&buf, layout->sequence_bits);
	if (layout_tick_ms(layout) != 1 || layout->order != LAYOUT_WORKER_FIRST)
	{
		pq_sendint16(&buf, layout_tick_ms(layout));
		pq_sendbyte(&buf, layout->order);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&buf));
}

Datum
snowflake_layout_eq(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
snowflake_layout_ne(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(!layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
snowflake_layout_hash(PG_FUNCTION_ARGS)
{
	return hash_any((const unsigned char *) PG_GETARG_LAYOUT(0), sizeof(Layout));
}

Datum
make_snowflake_layout(PG_FUNCTION_ARGS)
{
	TimestampTz epoch = PG_GETARG_TIMESTAMPTZ(0);
	Layout	   *layout = palloc(sizeof(Layout));
	LayoutError error;

	if (!layout_make(ms_from_timestamp(epoch), PG_GETARG_INT32(1), PG_GETARG_INT32(2), PG_GETARG_INT32(3),
					 layout, &error))
		report_invalid_layout(&error, NULL);

	if (timestamp_from_ms(layout->epoch_ms) != epoch)
	{
		layout_refuse(&error, "Round it with date_trunc.", "epoch is not a whole millisecond");
		report_invalid_layout(&error, NULL);
	}
	PG_RETURN_POINTER(layout);
}
