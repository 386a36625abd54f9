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

#include "request/client.h"
#include "segment/verify.h"

/* A missing tag is an error, or with missing_ok makes these return false. */
extern bool source_reserve(RequestState *state, RequestKind kind, const char *tag,
						   const RangeRequest *ask, bool missing_ok);
extern bool source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, bool missing_ok, int64 *id);

extern IdRange source_reserve_block(const char *tag, const RangeRequest *ask);
extern void source_expect_draw(const char *tag);

/* An error if this transaction cannot draw; "function" is for its message. */
extern const Source *source_for_drawing(const char *function);

/* The part of that check whose result can change under one settings_version */
static inline void
source_recheck(const char *function)
{
	settings_notice_promotion();
	if (unlikely(XactReadOnly || buffers_need_verifying))
		source_for_drawing(function);
}

#endif							/* LEAF_SOURCE_H */
