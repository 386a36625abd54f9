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

/* False if the tag does not exist, here or on the allocator. */
extern bool source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, int64 *id);
extern IdRange source_reserve_block(const char *tag, const RangeRequest *ask);

/* With an allocator, drawing writes nothing here. */
static inline const Source *
source_for_drawing(const char *function)
{
	const Source *source = settings_source();

	if (unlikely(XactReadOnly) && source->allocator_id == 0)
		PreventCommandIfReadOnly(function);
	return source;
}

#endif							/* LEAF_SOURCE_H */
