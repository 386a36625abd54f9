/*-------------------------------------------------------------------------
 *
 * source.h
 *	  Where a tag's IDs come from when the backend's cursor has none.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SOURCE_H
#define LEAF_SOURCE_H

#include "access/xact.h"
#include "miscadmin.h"

#include "request/client.h"
#include "segment/verify.h"

/* A missing tag is an error, or with missing_ok makes these return false. */
extern bool source_reserve(RequestState *state, RequestKind kind, const char *tag,
						   const RangeRequest *ask, bool missing_ok);
extern bool source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, bool missing_ok, int64 *id);

extern IdRange source_reserve_block(const char *tag, const RangeRequest *ask);
extern void source_expect_draw(const char *tag);

/* With an allocator, drawing writes nothing here. */
static inline const Source *
source_for_drawing(const char *function)
{
	const Source *source = settings_source();

	if (unlikely(XactReadOnly) && source->allocator_id == 0)
		PreventCommandIfReadOnly(function);
	buffers_verify();
	return source;
}

#endif							/* LEAF_SOURCE_H */
