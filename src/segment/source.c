/*-------------------------------------------------------------------------
 *
 * source.c
 *	  Where a tag's IDs come from when the backend's cursor has none.
 *
 * A new range comes from the worker, which has it from this database or from an
 * allocator; or from this transaction itself, if it holds the tag's row.  Callers
 * of source_reserve() need not know which.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/rel.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "segment/private.h"
#include "store/store.h"

DrawHooks	draw_hooks;

/*
 * Prepare a request, and say how its row stands.  On a node that is only a floor.
 *
 * An empty buffer is filled through here alone, and each attempt reads the tag's
 * columns anew.  So whatever has happened to the row, the range lies above them.
 */
static RowState
prepare_range_request(Request *request, RequestKind kind, const char *tag, const RangeRequest *ask)
{
	ErrorContextCallback context;
	RowState	row;
	int64		max_id;
	int64		lowest_free = draw_hooks.lowest_free(tag);

	request_prepare(request, kind, tag);
	request->range = *ask;
	request->range.at_least = Max(ask->at_least, lowest_free);

	request_push_context(&context, request);
	row = alloc_inspect(tag, &max_id);
	request->range.floor = floor_read(tag);
	error_context_stack = context.previous;

	if (request->allocator == NULL)
		return lowest_free < 0 ? ROW_MISSING : row;
	request->range.floor = Max(request->range.floor, max_id);
	return ROW_SHARED;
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

/* An attempt for a draw.  It is noted beforehand too, since it may end in an error. */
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

	if (!request_found_no_tag(state))
		note_stall(state, counted, (int64) INSTR_TIME_GET_MICROSEC(elapsed));
	return done;
}

/*
 * Restoring the triggers would keep the worker from all tags until we commit,
 * unless we do that anyway.  Without them, only a subscription can undo our work.
 */
static void
check_triggers(const Table *table)
{
	if (likely(alloc_triggers_always_fire(table)))
		return;
	if (table_is_held(table))
		alloc_restore_triggers(table, NULL);
	else if (relation_is_subscribed(RelationGetRelid(table->relation)))
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot reserve IDs in this transaction while the triggers of leaf_alloc ignore its subscription"),
				errhint("Draw an ID in a transaction that holds no lock on the tag, which puts them back."));
}

static IdRange
reserve_privately(const Request *request)
{
	Table		table;

	alloc_begin(&table, RowExclusiveLock, NULL);
	check_triggers(&table);
	table_end(&table, NoLock);
	buffers_verify();
	return private_reserve(request->name, &request->source, &request->range);
}

/*
 * Get a range, and leave the outcome in state->reply; false if the tag is missing
 * and that is all right.  A segment that the transaction has reserved for itself
 * comes without a cursor.
 */
bool
source_reserve(RequestState *state, RequestKind kind, const char *tag, const RangeRequest *ask, bool missing_ok)
{
	bool		counted = false;
	RowState	row;

	request_begin(state, leaf_refill_timeout);
	state->missing_ok = missing_ok;
	while ((row = prepare_range_request(&state->request, kind, tag, ask)) == ROW_SHARED)
	{
		if (kind == REQUEST_SEGMENT ? stall(state, &counted) : request_attempt(state))
			return !request_found_no_tag(state);
		request_check_timeout(state);
	}

	if (row == ROW_MISSING && missing_ok)
		return false;
	if (row == ROW_MISSING)
		report_missing_tag(tag);

	state->reply.cursor_buffer = InvalidDsaPointer;
	state->reply.reservation.range = reserve_privately(&state->request);
	return true;
}

/* A prefetch that finds no worker slot should show before any draw has to wait. */
static void
prefetch_next(const char *tag, Prefetch prefetch, uint64 generation)
{
	TagBuffer  *buffer;
	Request		request;

	if (prefetch == PREFETCH_ASK)
	{
		request_prepare(&request, REQUEST_SEGMENT, tag);
		request_in_background(&request, generation);
		return;
	}

	worker_wakeup_or_launch();
	if (worker_get_state() == WORKER_WITHOUT_SLOT && (buffer = buffer_find(tag)) != NULL)
	{
		buffer_note_error(buffer, NO_SLOT_MESSAGE);
		buffer_unlock(buffer);
	}
}

static bool
draw_from_buffers(const char *tag, SegmentCursor *cursor, uint64 position, int64 *id)
{
	uint64		source_id = source_identity(cluster_source());
	TagBuffer  *buffer = buffer_find(tag);
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		positioned;

	if (buffer == NULL)
		return false;
	positioned = buffer_position_cursor(buffer, source_id, position, cursor, &prefetch);
	buffer_unlock(buffer);
	if (!positioned)
		return false;

	/* Were an error to leave it in the cursor, it would come out of order. */
	*id = cursor_pop(cursor);
	if (prefetch != PREFETCH_NOT_DUE)
		prefetch_next(tag, prefetch, cursor->generation);
	return true;
}

/*
 * Draw from the first of these that has an ID: the transaction's private segment,
 * the shared buffer, a new segment.  "position" is what cursor_try_next() left.
 */
bool
source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, bool missing_ok, int64 *id)
{
	const RangeRequest segment = {0};
	RequestState state;

	while (!private_draw(tag, cluster_source(), id) && !draw_from_buffers(tag, cursor, position, id))
	{
		if (!source_reserve(&state, REQUEST_SEGMENT, tag, &segment, missing_ok))
			return false;
		if (DsaPointerIsValid(state.reply.cursor_buffer))
		{
			*cursor = state.reply.cursor;
			cursor->buffer = shmem_address(state.reply.cursor_buffer);
			*id = cursor_pop(cursor);
			break;
		}
		position = NO_POSITION;
	}
	return true;
}

/* With an allocator, drawing writes nothing here. */
const Source *
source_for_drawing(const char *function)
{
	const Source *source = cluster_source();

	if (unlikely(XactReadOnly) && source->allocator_id == 0)
		PreventCommandIfReadOnly(function);
	buffers_verify();
	return source;
}

/* If a tag has no IDs at hand, the worker can start while a new backend reads the catalogs. */
void
source_expect_draw(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	bool		has_ids = false;
	int64		next_id;

	if (buffer != NULL)
	{
		has_ids = buffer_remaining(buffer, &next_id) > 0;
		buffer_unlock(buffer);
	}
	if (!has_ids && (!XactReadOnly || cluster_has_allocator()))
		worker_launch_ahead();
}

IdRange
source_reserve_block(const char *tag, const RangeRequest *ask)
{
	RequestState state;

	source_reserve(&state, REQUEST_BLOCK, tag, ask, false);
	return state.reply.reservation.range;
}
