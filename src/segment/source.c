/*-------------------------------------------------------------------------
 *
 * source.c
 *	  Where a tag's IDs come from when the backend's cursor has none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "portability/instr_time.h"

#include "request/launch.h"
#include "segment/buffer_table.h"
#include "segment/source.h"
#include "segment/xact.h"

/*
 * Prepare a request, unless this transaction holds the tag's row and must
 * reserve for itself.  On a node the local row, if any, is only a floor.
 */
static bool
needs_worker(Request *request, RequestKind kind, const char *tag)
{
	RowState	state;
	int64		max_id;

	request_prepare(request, kind, tag);
	state = alloc_inspect(tag, &max_id);

	if (request->allocator != NULL)
		request->range.floor = max_id;
	else if (state == ROW_MISSING)
		report_missing_tag(tag);
	return request->allocator != NULL || state == ROW_SHARED;
}

static bool
draw_from_buffers(const char *tag, SegmentCursor *cursor, const Source *source, uint64 position, int64 *id)
{
	TagBuffer  *buffer = buffer_find(tag);
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		positioned;

	if (buffer == NULL)
		return false;
	positioned = buffer_position_cursor(buffer, source, position, cursor, &prefetch);
	buffer_unlock(buffer);
	if (!positioned)
		return false;

	/* Were an error to leave it in the cursor, it would come out of order. */
	*id = cursor_pop(cursor);

	if (prefetch == PREFETCH_ASK)
	{
		Request		request;

		request_prepare(&request, REQUEST_SEGMENT, tag);
		request_in_background(&request, cursor->generation);
	}
	else if (prefetch == PREFETCH_ASKED)
		worker_wakeup_or_launch();
	return true;
}

/*
 * Account for a waiting draw in leaf_segments, if its tag has a buffer yet.  A
 * local tag's buffer is normally left for the worker to make, under the row lock:
 * one made while we wait for a transaction that deletes the tag would outlive it.
 */
static void
note_stall(const RequestState *state, bool *counted, int64 waited_us)
{
	const Request *request = &state->request;
	bool		may_create = request->allocator != NULL || state->expired;
	TagBuffer  *buffer = may_create ? buffer_enter(request->name) : buffer_find(request->name);

	if (buffer == NULL)
		return;
	if (!*counted)
		buffer->stats.stalls++;
	*counted = true;
	buffer->stats.stall_us += waited_us;
	if (state->expired)
		buffer_note_error(buffer, state->cause);
	buffer_unlock(buffer);
}

/* Make one attempt.  It is noted beforehand too, since it may end in an error. */
static bool
stall(RequestState *state, bool *counted)
{
	instr_time	began;
	instr_time	elapsed;
	bool		done;

	note_stall(state, counted, 0);

	INSTR_TIME_SET_CURRENT(began);
	done = request_attempt(state);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, began);

	note_stall(state, counted, (int64) INSTR_TIME_GET_MICROSEC(elapsed));
	request_check_timeout(state);
	return done;
}

/* Wait for the worker to make a cursor; false if the caller must reserve privately. */
static bool
draw_from_worker(const char *tag, SegmentCursor *cursor, int64 *id)
{
	RequestState state;
	bool		counted = false;

	if (!needs_worker(&state.request, REQUEST_SEGMENT, tag))
		return false;

	request_begin(&state, leaf_refill_timeout);
	while (!stall(&state, &counted))
	{
		if (!needs_worker(&state.request, REQUEST_SEGMENT, tag))
			return false;
	}

	*cursor = state.reply.cursor;
	cursor->buffer = shmem_address(state.reply.cursor_buffer);
	*id = cursor_pop(cursor);
	return true;
}


bool
source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, int64 *id)
{
	const Source *source = settings_source();

	while (!private_draw(tag, source, id) &&
		   !draw_from_buffers(tag, cursor, source, position, id) &&
		   !draw_from_worker(tag, cursor, id))
		private_refill(tag, source);
	return true;
}

IdRange
source_reserve_block(const char *tag, const RangeRequest *block)
{
	RangeRequest ask = *block;
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		if (!needs_worker(&state.request, REQUEST_RANGE, tag))
			return private_reserve_block(tag, settings_source(), &ask);
		ask.floor = state.request.range.floor;
		state.request.range = ask;
	} while (!request_attempt(&state));
	return state.reply.reservation.range;
}
