/*-------------------------------------------------------------------------
 *
 * nextid.c
 *	  leaf_next_id(), leaf_last_id() and leaf_reserve().
 *
 * A draw takes its ID from the first of these that has one: the backend's cursor,
 * without a lock; the transaction's private segment; the shared buffer; a new
 * segment, for which it waits.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "portability/instr_time.h"

#include "request/client.h"
#include "request/launch.h"
#include "runtime/funcutil.h"
#include "segment/buffer_table.h"
#include "segment/session.h"
#include "segment/xact.h"

PG_FUNCTION_INFO_V1(leaf_next_id);
PG_FUNCTION_INFO_V1(leaf_last_id);
PG_FUNCTION_INFO_V1(leaf_reserve);

/* Kept in fn_extra where the tag is a constant */
typedef struct CallSite
{
	SessionTag *session_tag;
	uint64		settings_version;
	bool		read_only_ok;
} CallSite;

static inline Datum
tag_argument(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(0)))
		ereport(ERROR,
				errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("tag must not be null"));
	return PG_GETARG_DATUM(0);
}

/* With an allocator, drawing writes nothing here. */
static inline const Source *
source_for_drawing(const char *function)
{
	const Source *source = settings_source();

	if (unlikely(XactReadOnly) && source->allocator_id == 0)
		PreventCommandIfReadOnly(function);
	return source;
}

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
draw_from_buffers(SessionTag *session_tag, const Source *source, uint64 position, int64 *id)
{
	TagBuffer  *buffer = buffer_find(session_tag->tag);
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		positioned;

	if (buffer == NULL)
		return false;
	positioned = buffer_position_cursor(buffer, source, position, &session_tag->cursor, &prefetch);
	buffer_unlock(buffer);
	if (!positioned)
		return false;

	/* Were an error to leave it in the cursor, it would come out of order. */
	*id = cursor_pop(&session_tag->cursor);

	if (prefetch == PREFETCH_ASK)
	{
		Request		request;

		request_prepare(&request, REQUEST_SEGMENT, session_tag->tag);
		request_in_background(&request, session_tag->cursor.generation);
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
draw_from_worker(SessionTag *session_tag, int64 *id)
{
	RequestState state;
	bool		counted = false;

	if (!needs_worker(&state.request, REQUEST_SEGMENT, session_tag->tag))
		return false;

	request_begin(&state, leaf_refill_timeout);
	while (!stall(&state, &counted))
	{
		if (!needs_worker(&state.request, REQUEST_SEGMENT, session_tag->tag))
			return false;
	}

	session_tag->cursor = state.reply.cursor;
	session_tag->cursor.buffer = shmem_address(state.reply.cursor_buffer);
	*id = cursor_pop(&session_tag->cursor);
	return true;
}

static pg_noinline Datum
draw_slowly(SessionTag *session_tag, uint64 position)
{
	const Source *source = settings_source();
	int64		id;

	while (!private_draw(session_tag->tag, source, &id) &&
		   !draw_from_buffers(session_tag, source, position, &id) &&
		   !draw_from_worker(session_tag, &id))
		private_refill(session_tag->tag, source);

	session_tag->last_id = id;
	return Int64GetDatum(id);
}

/* Making only tail calls spares the fast path a stack frame. */
static inline Datum
draw(SessionTag *session_tag)
{
	uint64		position;
	int64		id;

	if (unlikely(!cursor_try_next(&session_tag->cursor, &position, &id)))
		return draw_slowly(session_tag, position);

	session_tag->last_id = id;
	return Int64GetDatum(id);
}

static inline bool
tag_is_constant(const FmgrInfo *flinfo)
{
	const Node *call = flinfo->fn_expr;

	return call != NULL && IsA(call, FuncExpr) && IsA(linitial(((const FuncExpr *) call)->args), Const);
}

/* Check that a draw is allowed, find its SessionTag, and draw. */
static pg_noinline Datum
resolve_and_draw(FunctionCallInfo fcinfo)
{
	FmgrInfo   *flinfo = fcinfo->flinfo;
	Datum		tag = tag_argument(fcinfo);
	const Source *source = source_for_drawing("leaf_next_id()");
	SessionTag *session_tag = session_tag_get(tag);

	if (unlikely(session_tag->source_id != source->id))
	{
		session_tag->cursor = (SegmentCursor) {0};
		session_tag->source_id = source->id;
	}

	if (tag_is_constant(flinfo))
	{
		if (flinfo->fn_extra == NULL)
			flinfo->fn_extra = MemoryContextAlloc(flinfo->fn_mcxt, sizeof(CallSite));
		*(CallSite *) flinfo->fn_extra = (CallSite) {session_tag, settings_version, source->allocator_id != 0};
	}
	return draw(session_tag);
}

Datum
leaf_next_id(PG_FUNCTION_ARGS)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL || site->settings_version != settings_version ||
				 (unlikely(XactReadOnly) && !site->read_only_ok)))
		return resolve_and_draw(fcinfo);
	return draw(site->session_tag);
}

Datum
leaf_last_id(PG_FUNCTION_ARGS)
{
	const SessionTag *session_tag = session_tag_get(tag_argument(fcinfo));

	if (!cursor_is_current(&session_tag->cursor) && !settings_have_allocator() && session_tag_is_gone(session_tag))
		report_missing_tag(session_tag->tag);
	if (session_tag->last_id == NO_ID)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this session has not yet drawn an ID from tag \"%s\"", session_tag->tag));
	PG_RETURN_INT64(session_tag->last_id);
}

Datum
leaf_reserve(PG_FUNCTION_ARGS)
{
	const char *tag = tag_from_datum(tag_argument(fcinfo));
	RangeRequest ask = {.is_block = true};
	const Source *source;
	RequestState state;

	if (PG_ARGISNULL(1))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("count must not be null"));
	ask.wanted = PG_GETARG_INT64(1);
	range_request_check(&ask);
	if (settings_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot reserve a block when leaf.id_increment is greater than 1"),
				errdetail("A contiguous block would contain IDs of other nodes."));
	source = source_for_drawing("leaf_reserve()");

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		if (!needs_worker(&state.request, REQUEST_RANGE, tag))
			return result_range(private_reserve_block(tag, source, &ask));
		ask.floor = state.request.range.floor;
		state.request.range = ask;
	} while (!request_attempt(&state));

	return result_range(state.reply.reservation.range);
}
