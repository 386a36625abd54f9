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

bool
tag_has_floor(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	bool		in_memory = buffer != NULL && buffer->is_remote && buffer->floor > 0;

	if (buffer != NULL)
		buffer_unlock(buffer);
	return in_memory || floor_read(tag) > 0;
}
