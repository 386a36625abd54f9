/*-------------------------------------------------------------------------
 *
 * cursor.h
 *	  A backend's place in a tag's current segment.
 *
 * The worker returns one to whoever waited for a segment.  See segment/buffer.h
 * for how it is used.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CURSOR_H
#define LEAF_CURSOR_H

/* A backend's view of the current segment, and the IDs it has taken from it */
typedef struct SegmentCursor
{
	struct TagBuffer *buffer;	/* NULL if there is no cursor */
	uint64		generation;
	uint64		first_pos;
	uint64		recheck_pos;	/* from this position on, consult the buffer */
	int64		first_id;
	int64		increment;
	int64		cache;
	uint64		held_from;		/* positions taken and not yet handed out */
	uint64		held_until;
} SegmentCursor;

#endif							/* LEAF_CURSOR_H */
