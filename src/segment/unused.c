/*-------------------------------------------------------------------------
 *
 * unused.c
 *	  A tag's unused IDs: finding the lowest, skipping some, and giving them back.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "cluster/cluster.h"
#include "segment/private.h"
#include "store/store.h"

/* Giving back is a nicety, so it is not waited for as long as a segment. */
#define GIVE_BACK_TIMEOUT_MS 2000

/* Say whether the shared buffer has an ID left, and none that is lower. */
static bool
skip_in_buffer(const char *tag, int64 id)
{
	uint64		source_id = source_identity(cluster_source());
	TagBuffer  *buffer = buffer_find(tag);
	bool		suffices;

	if (buffer == NULL)
		return false;
	suffices = buffer_skip_past(buffer, id) && buffer->source_id == source_id;
	buffer_unlock(buffer);
	return suffices;
}

void
tag_skip_in_memory(const char *tag, int64 id)
{
	TagBuffer  *buffer;

	private_repair_all();
	private_skip_past(tag, id);

	buffer = buffer_enter(tag);
	buffer_skip_past(buffer, id);
	buffer->at_least = Max(buffer->at_least, id_past(id));
	buffer_unlock(buffer);
}

bool
tag_pass_over(const char *tag, int64 id)
{
	TagBuffer  *buffer;
	bool		is_above;

	buffers_verify();
	buffer = buffer_enter(tag);
	is_above = buffer_pass_over(buffer, id);
	buffer_unlock(buffer);
	return is_above;
}

/* A node's subscriber has the node's floors, and can reserve nothing until it has joined. */
static bool
replicates_below_floor(const char *tag)
{
	int64		max_id;

	return applying_replicated_change() && alloc_inspect(tag, &max_id) != ROW_MISSING && max_id < floor_read(tag);
}

void
tag_skip_past(const char *tag, int64 id)
{
	RangeRequest ask = {.at_least = id_past(id)};
	RequestState state;

	if (id < 0)
		return;
	buffers_verify();
	private_repair_all();
	private_skip_past(tag, id);
	if (skip_in_buffer(tag, id) && private_lowest_id(tag) > id)
		return;

	if (tags_are_remote(leaf_refill_timeout))
		tag_skip_in_memory(tag, id);
	else if (tag_lowest_unused(tag) < ask.at_least && !replicates_below_floor(tag))
		source_reserve(&state, REQUEST_SKIP, tag, &ask, true);
}

void
tag_give_back(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	RequestState state;
	bool		worthwhile;

	if (buffer == NULL)
		return;
	worthwhile = TransactionIdIsValid(buffer->reserved_by);
	buffer_unlock(buffer);
	if (!worthwhile)
		return;

	request_begin(&state, GIVE_BACK_TIMEOUT_MS);
	request_prepare(&state.request, REQUEST_GIVE_BACK, tag);
	request_attempt_together(&state, 1);
}

/* The lowest ID that has left the row and may yet be handed out, or NO_ID. */
static int64
tag_lowest_buffered(const char *tag)
{
	int64		lowest = private_lowest_id(tag);
	TagBuffer  *buffer = buffer_find(tag);

	if (buffer != NULL)
	{
		int64		shared = buffer_lowest_id(buffer);

		buffer_unlock(buffer);
		lowest = Min(lowest, shared);
	}
	return lowest;
}

/*
 * This takes no lock, which would make the caller's later draws part of its
 * transaction.  The order of the two looks makes up for that: what has left the
 * row before the first is in the buffer, or on its way, at the second.  Only a
 * give-back moves IDs the other way, and then we look again.
 */
int64
tag_lowest_unused(const char *tag)
{
	uint64		give_backs;
	int64		lowest;

	buffers_verify();
	do
	{
		int64		buffered;

		give_backs = pg_atomic_read_u64(&leaf_database->give_backs);
		if (alloc_inspect(tag, &lowest) == ROW_MISSING)
			lowest = NO_ID;
		buffered = tag_lowest_buffered(tag);
		lowest = Min(lowest, buffered);
	} while (give_backs != pg_atomic_read_u64(&leaf_database->give_backs));
	return lowest;
}
