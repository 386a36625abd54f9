/*-------------------------------------------------------------------------
 *
 * refill.c
 *	  The worker's handlers for requests that reserve a range.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "cluster/cluster.h"
#include "remote/remote.h"
#include "segment/segment.h"
#include "store/store.h"
#include "worker/private.h"

/* "start" is where the range will begin, or NO_ID if that is not known. */
static void
begin_refill(Task *task, bool for_buffer, int64 start)
{
	TagBuffer  *buffer = buffer_enter(task->request->name);

	/* What is left is below at_least, or of a tag that no longer exists. */
	if (for_buffer && task->request->kind != REQUEST_SEGMENT)
		buffer_discard(buffer);

	task->buffer = buffer;
	task->generation = pg_atomic_read_u64(&buffer->generation);
	task->ask = task->request->range;
	task->ask.floor = Max(task->ask.floor, buffer->floor);
	task->ask.at_least = Max(task->ask.at_least, buffer->at_least);
	if (task->ask.is_block)
		task->ask.at_least = Max(task->ask.at_least, task->ask.previous);
	buffer->is_remote |= task->request->allocator != NULL;
	if (for_buffer)
	{
		range_request_segment(&task->ask, &buffer->growth);
		buffer->lowest_pending = Max(start, task->ask.at_least);
	}
	buffer_unlock(buffer);
}

/* Other databases are at stake in any other source's IDs. */
static bool
may_go_back(const Source *source)
{
	return source->allocator_id == 0 && source->stripe.increment == 1;
}

/*
 * The generation is read under the row lock, so it changes for just those
 * edits that come after the reservation.
 */
static void
reserve_here(Task *task, bool for_buffer)
{
	const Request *request = task->request;
	Table		table;
	TagRow		row;

	if (!task_lock_row(task, &table, false))
		return;
	row = alloc_read_row(table.row);
	begin_refill(task, for_buffer, row.max_id);
	task->reply.reservation = alloc_choose_range(&row, request->name, &task->ask, request->source.stripe);
	alloc_set_max_id(&table, task->reply.reservation.range.end);
	if (for_buffer && may_go_back(&request->source))
		task->reserved_by = GetCurrentTransactionId();
	table_end(&table, NoLock);
	failover_note_reservation();
}

void
write_segment(Task *task)
{
	reserve_here(task, true);
}

static void
write_block(Task *task)
{
	reserve_here(task, false);
}

static void
write_node_range(Task *task)
{
	reserve_here(task, false);
	if (task->reply.outcome == OUTCOME_DONE)
		mark_served();
}

static void
begin_remote_refill(Task *task)
{
	if (task->buffer == NULL)
		begin_refill(task, task->request->kind == REQUEST_SEGMENT, NO_ID);
}

/*
 * Take the allocator to a lower bound, with a block that nobody uses.  A block has
 * no previous size, so that argument says where it may start.  An allocator that
 * ignores it is taken there by fractions, since other nodes may be doing the same.
 */
static void
raise_allocator(const char *tag, int64 at_least)
{
	RangeRequest ask = {.is_block = true, .wanted = 1, .previous = at_least - 1};
	int64		reached;

	while ((reached = allocator_reserve(tag, &ask).range.end) < at_least)
		ask.wanted = (at_least - reached) / 16 + 1;
}

/* The round may have fetched a range already. */
static void
fetch_range(Task *task)
{
	const char *tag = task->request->name;
	const RangeRequest *ask = &task->ask;
	Reservation *granted = &task->reply.reservation;

	begin_remote_refill(task);
	if (granted->cache == 0)
		*granted = allocator_reserve(tag, ask);
	if (granted->range.start >= ask->at_least)
		return;

	if (granted->range.end < ask->at_least)
		raise_allocator(tag, ask->at_least);
	if (granted->range.end <= ask->at_least || ask->is_block)
		*granted = allocator_reserve(tag, ask);
	else
		granted->range.start = ask->at_least;
}

/* Lock the buffer and raise its floor, unless the tag has been edited. */
static bool
finish_refill(const Task *task)
{
	TagBuffer  *buffer = task->buffer;

	LWLockAcquire(&buffer->lock, LW_EXCLUSIVE);
	if (pg_atomic_read_u64(&buffer->generation) != task->generation)
	{
		buffer_unlock(buffer);
		return false;
	}
	buffer->floor = Max(buffer->floor, task->reply.reservation.range.end);
	return true;
}

/* Take an ID in the waiter's name, and unlock the buffer. */
static bool
position_waiter(Task *task, TagBuffer *buffer, uint64 source_id)
{
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		positioned = buffer_position_cursor(buffer, source_id, NO_POSITION, &task->reply.cursor, &prefetch);

	task->reply.cursor_buffer = buffer->self;
	buffer_unlock(buffer);

	if (prefetch == PREFETCH_ASK)
	{
		Request		follow_up = *task->request;

		follow_up.in_background = true;
		follow_up.contended_by = InvalidTransactionId;
		follow_up.expected_version = task->reply.cursor.generation;
		queue_submit(&follow_up);
	}
	return positioned;
}

/* Serve a segment request from what is buffered, if that will do. */
static void
check_segment(Task *task)
{
	const Request *request = task->request;
	uint64		source_id = source_identity(&request->source);
	TagBuffer  *buffer = buffer_find(request->name);

	if (buffer == NULL)
		task->finished = request->in_background;
	else if (!request->in_background)
		task->finished = position_waiter(task, buffer, source_id);
	else
	{
		task->finished = pg_atomic_read_u64(&buffer->generation) != request->expected_version ||
			!buffer_needs_next(buffer);
		buffer_unlock(buffer);
	}
}

/* Put the task's segment into its buffer, which is locked. */
void
refill_buffer(const Task *task, uint64 source_id)
{
	buffer_publish(task->buffer, source_id, task->request->source.stripe, &task->reply.reservation);
	task->buffer->is_remote = task->request->allocator != NULL;
	task->buffer->reserved_by = task->reserved_by;
}

/* A waiting draw gets its ID under the lock that publishes, so nobody can cut in. */
void
publish_segment(Task *task)
{
	const Request *request = task->request;
	uint64		source_id = source_identity(&request->source);

	if (!finish_refill(task))
	{
		task->reply.outcome = request->kind == REQUEST_SEGMENT ? OUTCOME_AGAIN : OUTCOME_DONE;
		return;
	}

	refill_buffer(task, source_id);
	if (request->kind != REQUEST_SEGMENT || request->in_background)
		buffer_unlock(task->buffer);
	else if (!position_waiter(task, task->buffer, source_id))
		task->reply.outcome = OUTCOME_AGAIN;
}

/* An edit does not void a block: it was reserved before, for one caller. */
static void
publish_block(Task *task)
{
	if (finish_refill(task))
		buffer_unlock(task->buffer);
}

/*
 * A missing tag leaves no buffer behind, except on a node that has had IDs of
 * it: should the allocator get the tag back, a floor prevents a repeat.
 */
void
conclude_refill(Task *task)
{
	const Request *request = task->request;
	bool		failed = task->reply.outcome == OUTCOME_FAILED;
	TagBuffer  *buffer;
	bool		forget;

	refresh_grants(task);
	if ((buffer = buffer_find(request->name)) == NULL)
		return;

	forget = failed && task->reply.sqlerrcode == ERRCODE_UNDEFINED_OBJECT &&
		(request->allocator == NULL || buffer->floor == 0);
	buffer->lowest_pending = NO_ID;
	if (request->in_background)
		buffer->prefetching = false;
	if (failed && request->kind == REQUEST_SEGMENT)
		buffer_note_error(buffer, task->reply.message);
	buffer_unlock(buffer);

	if (forget)
		buffer_table_remove(request->name);
}

const RequestHandler segment_handler = {
	.check = check_segment,
	.prepare_range = begin_remote_refill,
	.call_allocator = fetch_range,
	.record = record_floor,
	.write = write_segment,
	.publish = publish_segment,
	.conclude = conclude_refill,
};

const RequestHandler block_handler = {
	.prepare_range = begin_remote_refill,
	.call_allocator = fetch_range,
	.record = record_floor,
	.write = write_block,
	.publish = publish_block,
	.conclude = conclude_refill,
	.shares_round = true,
};

const RequestHandler node_range_handler = {
	.write = write_node_range,
	.publish = publish_block,
	.conclude = conclude_refill,
	.shares_round = true,
};

static void
check_skip(Task *task)
{
	uint64		source_id = source_identity(&task->request->source);
	TagBuffer  *buffer = buffer_find(task->request->name);

	if (buffer != NULL)
	{
		task->finished = buffer_skip_past(buffer, task->request->range.at_least - 1) && buffer->source_id == source_id;
		buffer_unlock(buffer);
	}
}

/* The same write reserves a segment, within which the next such IDs need none. */
const RequestHandler skip_handler = {
	.check = check_skip,
	.write = write_segment,
	.publish = publish_segment,
	.conclude = conclude_refill,
};

/* Connecting is all there is to it. */
const RequestHandler locate_handler = {.shares_round = true};
