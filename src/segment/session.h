/*-------------------------------------------------------------------------
 *
 * session.h
 *	  What a backend remembers of each tag that it draws from.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SESSION_H
#define LEAF_SESSION_H

#include "lib/ilist.h"

#include "segment/buffer.h"

typedef struct SessionTag
{
	SegmentCursor cursor;
	int64		last_id;		/* NO_ID before the first draw */
	uint64		drawn_sum;		/* of id_weight() since a following trigger
								 * last looked */
	uint64		source_id;		/* the source under which the cursor was made */

	/* This role may draw, for as long as settings_version is this. */
	Oid			checked_role;
	uint64		checked_version;

	bool		is_transient;
	dlist_node	recent;			/* its place among the transient ones */
	int			length;
	char		tag[FLEXIBLE_ARRAY_MEMBER];
} SessionTag;

/* The pointers are good for as long as settings_version stays the same. */
extern SessionTag *session_tag_get(Datum tag);
extern SessionTag *session_tag_get_again(Datum tag);
extern SessionTag *session_tag_get_transient(Datum tag);

extern bool session_tag_is_gone(const SessionTag *session_tag);

/* Never zero, so that a sum of these tells whether anything was drawn. */
static inline uint64
id_weight(int64 id)
{
	return (uint64) id + 1;
}

#endif							/* LEAF_SESSION_H */
