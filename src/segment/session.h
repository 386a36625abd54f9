/*-------------------------------------------------------------------------
 *
 * session.h
 *	  What a backend remembers of each tag that it draws from.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SESSION_H
#define LEAF_SESSION_H

#include "segment/buffer.h"

typedef struct SessionTag
{
	SegmentCursor cursor;
	int64		last_id;		/* NO_ID before the first draw */
	uint64		source_id;		/* the source under which the cursor was made */
	int			length;
	char		tag[FLEXIBLE_ARRAY_MEMBER];
} SessionTag;

/* The pointer is good for as long as settings_version stays the same. */
extern SessionTag *session_tag_get(Datum tag);

extern bool session_tag_is_gone(const SessionTag *session_tag);

#endif							/* LEAF_SESSION_H */
