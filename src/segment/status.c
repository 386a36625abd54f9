/*-------------------------------------------------------------------------
 *
 * status.c
 *	  The functions behind the leaf_segments view.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "runtime/runtime.h"
#include "segment/segment.h"

#define BUFFERS_COLUMNS 12

PG_FUNCTION_INFO_V1(leaf_buffers);
PG_FUNCTION_INFO_V1(leaf_buffer_time);

/* A copy of a buffer, so that rows are built with no lock held */
typedef struct BufferReport
{
	const char *tag;
	const char *last_error;
	int64		next_id;
	int64		buffered;
	IdRange		current;
	IdRange		next;
	Growth		growth;
	BufferStats stats;
} BufferReport;

static void
collect_buffer(TagBuffer *buffer, void *arg)
{
	List	  **reports = arg;
	BufferReport *report = palloc(sizeof(BufferReport));
	const char *last_error = shmem_address(buffer->stats.last_error);

	report->tag = pstrdup(shmem_address(buffer->name));
	report->last_error = last_error ? pstrdup(last_error) : NULL;
	report->buffered = buffer_remaining(buffer, &report->next_id);
	report->current = buffer->current;
	report->next = buffer->next;
	report->growth = buffer->growth;
	report->stats = buffer->stats;
	*reports = lappend(*reports, report);
}

static void
emit_report(ReturnSetInfo *result, const BufferReport *report)
{
	bool		never_filled = report->growth.segments == 0;
	bool		never_failed = report->last_error == NULL;
	Datum		values[BUFFERS_COLUMNS] = {
		CStringGetTextDatum(report->tag),
		Int64GetDatum(report->next_id),
		Int64GetDatum(report->buffered),
		result_range(report->current),
		result_range(report->next),
		Int32GetDatum((int32) report->growth.size),
		Int64GetDatum(report->growth.segments),
		Int64GetDatum(report->stats.stalls),
		result_interval(report->stats.stall_us),
		TimestampTzGetDatum(timestamp_from_ms(report->growth.reserved_at_ms)),
		CStringGetTextDatum(never_failed ? "" : report->last_error),
		TimestampTzGetDatum(report->stats.last_error_at),
	};
	bool		nulls[BUFFERS_COLUMNS] = {
		[1] = report->next_id == NO_ID,
		[3] = report->current.start == report->current.end,
		[4] = report->next.start == report->next.end,
		[5] = never_filled,
		[9] = never_filled,
		[10] = never_failed,
		[11] = never_failed,
	};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
leaf_buffers(PG_FUNCTION_ARGS)
{
	List	   *reports = NIL;
	ListCell   *cell;

	InitMaterializedSRF(fcinfo, 0);
	buffers_verify();
	buffer_table_visit(collect_buffer, &reports);
	foreach(cell, reports)
		emit_report((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
	return (Datum) 0;
}

/* How long a tag's buffered IDs last at the recent pace; null if there is none. */
Datum
leaf_buffer_time(PG_FUNCTION_ARGS)
{
	TagBuffer  *buffer = buffer_find(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	int64		next_id;
	double		remaining;
	double		drawn;
	double		elapsed_us;

	if (buffer == NULL)
		PG_RETURN_NULL();
	remaining = (double) buffer_remaining(buffer, &next_id);
	drawn = (double) (pg_atomic_read_u64(&buffer->next_pos) - buffer->pace.position);
	elapsed_us = (double) (steady_clock_ms() - buffer->pace.at_ms + 1) * 1000;
	buffer_unlock(buffer);

	if (drawn == 0)
		PG_RETURN_NULL();
	return result_interval((int64) Min(remaining / drawn * elapsed_us, (double) USECS_PER_DAY * 365000));
}
