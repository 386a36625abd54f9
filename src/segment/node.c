/*-------------------------------------------------------------------------
 *
 * node.c
 *	  What a node may ask of its allocator's tags, and knows of them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "segment/private.h"

bool
tag_inspect_on_allocator(const char *tag, int64 *max_id)
{
	RequestState state;

	request_run(&state, REQUEST_REMOTE_INSPECT, tag, leaf_refill_timeout, NULL, NULL);
	*max_id = state.reply.reservation.range.end;
	return state.reply.changed;
}

static bool
fill_advance(RequestState *state, const void *spec)
{
	state->request.tag = *(const TagSpec *) spec;
	state->request.range.floor = tag_has_floor(state->request.name);
	return true;
}

bool
tag_advance_on_allocator(const char *tag, const TagSpec *spec)
{
	RequestState state;

	request_run(&state, REQUEST_REMOTE_ADVANCE, tag, leaf_refill_timeout, fill_advance, spec);
	return state.reply.changed;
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
