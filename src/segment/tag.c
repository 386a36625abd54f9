/*-------------------------------------------------------------------------
 *
 * tag.c
 *	  What the code for users' columns may ask of a tag.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "segment/private.h"
#include "store/store.h"

/* Giving back is a nicety, so it is not waited for as long as a segment. */
#define GIVE_BACK_TIMEOUT_MS 2000

static bool
holds_alloc_table(void)
{
	Table		table;
	bool		held;

	alloc_begin(&table, AccessShareLock, NULL);
	held = table_is_held(&table);
	table_end(&table, AccessShareLock);
	return held;
}

/* The worker may not see a scope's parent as we do, if at all. */
static bool
holds_parent(const char *tag, const TagSpec *spec)
{
	int64		max_id;

	return spec->is_scope && alloc_inspect(pnstrdup(tag, spec->parent_length), &max_id) == ROW_HELD;
}

bool
tag_create_in_transaction(const char *tag, const TagSpec *spec)
{
	Table		table;
	bool		missing;

	alloc_begin(&table, RowExclusiveLock, NULL);
	if ((missing = !lookup_tag(&table, tag)))
	{
		edit_reset_new_tag(tag);
		alloc_insert(&table, tag, spec);
	}
	table_end(&table, NoLock);
	return missing;
}

/* The worker still sees a row that this transaction has deleted. */
static bool
is_blocked_by_us(const RequestState *state)
{
	return TransactionIdIsValid(state->last_blocker) && TransactionIdIsCurrentTransactionId(state->last_blocker);
}

bool
tag_create_if_missing(const char *tag, const TagSpec *spec)
{
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		request_prepare(&state.request, REQUEST_CREATE, tag);
		state.request.tag = *spec;
		state.request.range.floor = floor_read(tag);
		if (state.request.allocator == NULL &&
			(is_blocked_by_us(&state) || holds_alloc_table() || holds_parent(tag, spec) || tag_acl_is_held(tag)))
			return tag_create_in_transaction(tag, spec);
	} while (!request_attempt(&state));
	return state.reply.changed;
}

bool
tag_inspect_on_allocator(const char *tag, int64 *max_id)
{
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		request_prepare(&state.request, REQUEST_REMOTE_INSPECT, tag);
	} while (!request_attempt(&state));
	*max_id = state.reply.reservation.range.end;
	return state.reply.changed;
}

bool
tag_advance_on_allocator(const char *tag, const TagSpec *spec)
{
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		request_prepare(&state.request, REQUEST_REMOTE_ADVANCE, tag);
		state.request.tag = *spec;
		state.request.range.floor = tag_has_floor(tag);
	} while (!request_attempt(&state));
	return state.reply.changed;
}

/* Say whether the shared buffer has an ID left, and none that is lower. */
static bool
skip_in_buffer(const char *tag, int64 id)
{
	uint64		source_id = source_identity(settings_source());
	TagBuffer  *buffer = buffer_find(tag);
	bool		suffices;

	if (buffer == NULL)
		return false;
	suffices = buffer_skip_past(buffer, id) && buffer->source_id == source_id;
	buffer_unlock(buffer);
	return suffices;
}

bool
tag_try_skip_past(const char *tag, int64 id)
{
	if (id < 0)
		return true;
	buffers_verify();
	private_repair_all();
	private_skip_past(tag, id);
	if (skip_in_buffer(tag, id) && private_lowest_id(tag) > id)
		return true;
	return tags_are_remote(leaf_refill_timeout) || tag_lowest_unused(tag) > id;
}

void
tag_skip_past(const char *tag, int64 id)
{
	RangeRequest ask = {.at_least = id_past(id)};
	RequestState state;

	if (!tag_try_skip_past(tag, id))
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
int64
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

int64
tag_lock(const char *tag)
{
	int64		max_id = -1;
	Table		table;

	alloc_begin(&table, RowExclusiveLock, NULL);
	if (alloc_lock_row(&table, tag, NULL) == ROW_LOCKED)
		max_id = alloc_read_row(table.row).max_id;
	table_end(&table, NoLock);
	return max_id;
}

bool
tag_has_floor(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	bool		in_memory = buffer != NULL && buffer->is_remote && buffer->floor > 0;

	if (buffer != NULL)
		buffer_unlock(buffer);
	return in_memory || floor_read(tag) > 0;
}

bool
database_is_shared(void)
{
	return settings_source()->stripe.increment > 1 || database_has_served() || tags_are_remote(leaf_refill_timeout);
}
