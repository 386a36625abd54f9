/*-------------------------------------------------------------------------
 *
 * refill.c
 *	  What the worker does for each kind of request.
 *
 * Segments and leases come from this database's tables or from an allocator.
 * Either way the order is the same, and it is what makes IDs unique: reserve,
 * make the reservation durable, and only then let anyone use it.  Dying between
 * two of these steps leaves a gap.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "remote/client.h"
#include "segment/buffer_table.h"
#include "snowflake/lease.h"
#include "worker/refill.h"

/* A reservation in flight */
typedef struct Refill
{
	RangeRequest ask;
	TagBuffer  *buffer;
	uint64		generation;		/* an edit since then makes it worthless */
} Refill;

/*
 * Commit, flush, and wait for the synchronous standby.  When that wait is cut
 * short it returns as usual, and only the pending termination tells.
 */
static void
commit_durably(void)
{
	CommitTransactionCommand();
	if (ProcDiePending)
		proc_exit(1);
}

/* "start" is where the range will begin, or NO_ID if that is not known. */
static void
begin_refill(Refill *refill, const Request *request, int64 start)
{
	TagBuffer  *buffer = buffer_enter(request->name);

	refill->buffer = buffer;
	refill->generation = pg_atomic_read_u64(&buffer->generation);
	refill->ask = request->range;
	refill->ask.floor = Max(request->range.floor, buffer->floor);
	if (request->kind == REQUEST_SEGMENT)
	{
		range_request_segment(&refill->ask, &buffer->growth);
		buffer->lowest_pending = start;
	}
	buffer_unlock(buffer);
}

/*
 * The generation is read under the row lock, so it changes for just those
 * edits that come after the reservation.
 */
static bool
reserve_here(Refill *refill, const Request *request, Reply *reply)
{
	Table		table;

	StartTransactionCommand();
	if (!alloc_lock(&table, request->name, &reply->blocker))
	{
		AbortCurrentTransaction();
		reply->outcome = OUTCOME_BLOCKED;
		return false;
	}
	begin_refill(refill, request, DatumGetInt64(row_get(table.row, Anum_leaf_alloc_max_id)));
	reply->reservation = alloc_reserve(&table, request->name, &refill->ask, request->source.stripe);
	table_end(&table, NoLock);
	commit_durably();
	return true;
}

static bool
reserve(Refill *refill, const Request *request, Reply *reply)
{
	if (request->allocator == NULL)
		return reserve_here(refill, request, reply);

	begin_refill(refill, request, NO_ID);
	reply->reservation = allocator_reserve(request->name, &refill->ask);
	return true;
}

/* Lock the buffer and raise its floor, unless the tag has been edited. */
static bool
finish_refill(const Refill *refill, const Reservation *reservation)
{
	TagBuffer  *buffer = refill->buffer;

	LWLockAcquire(&buffer->lock, LW_EXCLUSIVE);
	if (pg_atomic_read_u64(&buffer->generation) != refill->generation)
	{
		buffer_unlock(buffer);
		return false;
	}
	buffer->floor = Max(buffer->floor, reservation->range.end);
	return true;
}

/* Make a cursor in the waiter's name, and unlock the buffer. */
static bool
position_waiter(TagBuffer *buffer, const Request *request, Reply *reply)
{
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		positioned = buffer_position_cursor(buffer, &request->source, NO_POSITION, &reply->cursor, &prefetch);

	reply->cursor_buffer = buffer->self;
	buffer_unlock(buffer);

	if (prefetch == PREFETCH_ASK)
	{
		Request		follow_up = *request;

		follow_up.in_background = true;
		follow_up.expected_version = reply->cursor.generation;
		queue_submit(&follow_up);
	}
	return positioned;
}

/* Serve a segment request from what is buffered, if that will do. */
static bool
buffers_suffice(const Request *request, Reply *reply)
{
	TagBuffer  *buffer = buffer_find(request->name);
	bool		suffice;

	if (buffer == NULL)
		return request->in_background;
	if (!request->in_background)
		return position_waiter(buffer, request, reply);

	suffice = pg_atomic_read_u64(&buffer->generation) != request->expected_version || !buffer_needs_next(buffer);
	buffer_unlock(buffer);
	return suffice;
}

/* The waiter cursors under the lock that publishes, so nobody can cut in. */
static void
serve_segment(const Request *request, Reply *reply)
{
	Refill		refill;

	if (!reserve(&refill, request, reply))
		return;
	if (!finish_refill(&refill, &reply->reservation))
	{
		reply->outcome = OUTCOME_AGAIN;
		return;
	}

	buffer_publish(refill.buffer, &request->source, &reply->reservation);
	if (request->in_background)
		buffer_unlock(refill.buffer);
	else
		position_waiter(refill.buffer, request, reply);
}

/* An edit does not void a block: it was reserved before, for one caller. */
static void
serve_range(const Request *request, Reply *reply)
{
	Refill		refill;

	if (reserve(&refill, request, reply) && finish_refill(&refill, &reply->reservation))
		buffer_unlock(refill.buffer);
}

static bool
lease_here(const char *node, const LeaseRequest *ask, Reply *reply)
{
	StartTransactionCommand();
	if (!grant_lease(node, ask, &reply->lease, &reply->blocker))
	{
		AbortCurrentTransaction();
		reply->outcome = OUTCOME_BLOCKED;
		return false;
	}
	commit_durably();
	return true;
}

static void
serve_lease(const Request *request, Reply *reply)
{
	LeaseRequest ask = lease_complete_request(request);

	if (request->allocator != NULL)
		reply->lease = allocator_lease(request->name, &ask);
	else if (!lease_here(request->name, &ask, reply))
		return;
	lease_install(request, &reply->lease);
}

/* Connect to the allocator; false if it turns out to be this database. */
static bool
reach_allocator(const Request *request)
{
	if (allocator_connect(request->allocator) == ALLOCATOR_ELSEWHERE)
		return true;
	pg_atomic_write_u64(&leaf_database->own_allocator_id, request->source.allocator_id);
	return false;
}

/* Fill in a zeroed reply, or raise an error. */
void
serve_request(const Request *request, Reply *reply)
{
	reply->outcome = OUTCOME_DONE;

	/* An earlier request may have done the work. */
	if ((request->kind == REQUEST_SEGMENT && buffers_suffice(request, reply)) ||
		(request->kind == REQUEST_LEASE && lease_suffices(request)))
		return;

	if (request->allocator != NULL && !reach_allocator(request))
	{
		reply->outcome = OUTCOME_AGAIN;
		return;
	}

	switch (request->kind)
	{
		case REQUEST_SEGMENT:
			serve_segment(request, reply);
			break;
		case REQUEST_RANGE:
			serve_range(request, reply);
			break;
		case REQUEST_LEASE:
			serve_lease(request, reply);
			break;
		case REQUEST_NODE_LEASE:
			lease_here(request->name, &request->lease, reply);
			break;
		case REQUEST_LOCATE:
			break;
	}
}

/*
 * Record how a request ended, however it did.  A missing tag leaves no buffer
 * behind, except on a node that has had IDs of it: should the allocator get
 * the tag back, the floor is all that prevents a repeat.
 */
void
serve_conclude(const Request *request, const Reply *reply)
{
	bool		failed = reply->outcome == OUTCOME_FAILED;
	bool		forget;
	TagBuffer  *buffer;

	if (failed && request->in_background)
		ereport(LOG, errmsg("leaf worker could not prepare for \"%s\": %s", request->name, reply->message));

	if (request->kind != REQUEST_SEGMENT && request->kind != REQUEST_RANGE)
		return;
	if ((buffer = buffer_find(request->name)) == NULL)
		return;

	forget = failed && reply->sqlerrcode == ERRCODE_UNDEFINED_OBJECT &&
		(request->allocator == NULL || buffer->floor == 0);
	buffer->lowest_pending = NO_ID;
	if (request->in_background)
		buffer->prefetching = false;
	if (failed && request->kind == REQUEST_SEGMENT)
		buffer_note_error(buffer, reply->message);
	buffer_unlock(buffer);

	if (forget)
		buffer_table_remove(request->name);
}
