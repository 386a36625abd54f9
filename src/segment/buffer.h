/*-------------------------------------------------------------------------
 *
 * buffer.h
 *	  A tag's two buffered segments, and how IDs are taken from them.
 *
 * Each buffer has a position counter, which only ever rises.  When a segment
 * becomes current, a range of positions is assigned to its IDs.  A backend keeps
 * a copy of that range in a SegmentCursor, and so draws with one atomic addition: a
 * position inside the range is an ID that nobody else can get.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BUFFER_H
#define LEAF_BUFFER_H

#include "datatype/timestamp.h"

#include "store/leaf_alloc.h"
#include "request/cursor.h"
#include "runtime/guc.h"
#include "runtime/shmem.h"

#define NO_POSITION 0
#define NO_ID PG_INT64_MAX

/* Where a tag resumes if it must skip an ID; past the last, it is used up. */
static inline int64
id_past(int64 id)
{
	return id < NO_ID ? id + 1 : NO_ID;
}

/* What leaf_segments tells about a tag's past */
typedef struct BufferStats
{
	int64		stalls;
	int64		stall_us;
	dsa_pointer last_error;
	TimestampTz last_error_at;
} BufferStats;

/* Where the position counter stood at a time of the steady clock */
typedef struct PositionMark
{
	uint64		position;
	int64		at_ms;
} PositionMark;

/*
 * Backends keep pointers to buffers and use the two atomics without a lock,
 * so a buffer is never freed, only recycled.
 */
typedef struct TagBuffer
{
	pg_atomic_uint64 next_pos;

	dsa_pointer self;
	dsa_pointer name;			/* while recycled, the next free buffer */

	LWLock		lock;			/* guards all below, and setting generation */
	uint64		source_id;		/* source_identity() of the segments */
	Stripe		stripe;
	int32		cache;
	bool		prefetching;	/* a background request is under way */
	bool		is_remote;		/* it was last filled by an allocator */
	bool		floor_is_unstored;	/* leaf_floor was locked */
	IdRange		current;
	IdRange		next;
	uint64		first_pos;		/* stands for the first ID of "current" */

	/*
	 * Changes whenever the segments are discarded, to a value that no buffer
	 * has had.  It is a cache line away from next_pos, so that reading it
	 * does not contend with other backends' draws.
	 */
	pg_atomic_uint64 generation;

	int64		lowest_cached;	/* no backend's cache holds a lower ID */
	int64		lowest_pending; /* start of a range on its way here or back */
	int64		floor;			/* end of the highest range received */
	TransactionId reserved_by;	/* of the latest segment, if it may go back */
	Growth		growth;
	PositionMark pace;			/* some way back, to tell the pace of draws */
	PositionMark seen;			/* since when the worker has seen no draw */
	uint64		follow_stamp;	/* see key/follow_sync.c */
	BufferStats stats;
} TagBuffer;

/* What whoever made a cursor must do for the next segment */
typedef enum Prefetch
{
	PREFETCH_NOT_DUE,
	PREFETCH_ASK,
	PREFETCH_ASKED,
} Prefetch;

/* These take the buffer locked exclusively; see buffer_table.h. */
extern bool buffer_position_cursor(TagBuffer *buffer, uint64 source_id, uint64 position,
								   SegmentCursor *cursor, Prefetch *prefetch);
extern bool buffer_needs_next(TagBuffer *buffer);
extern void buffer_publish(TagBuffer *buffer, uint64 source_id, Stripe stripe, const Reservation *reservation);
extern bool buffer_skip_past(TagBuffer *buffer, int64 id);
extern int64 buffer_seal(TagBuffer *buffer, int64 max_id);
extern int64 buffer_lowest_id(TagBuffer *buffer);
extern void buffer_discard(TagBuffer *buffer);
extern void buffer_note_error(TagBuffer *buffer, const char *message);
extern int64 buffer_remaining(TagBuffer *buffer, int64 *next_id);

extern TagBuffer *buffer_create(const char *tag);
extern void buffer_recycle(TagBuffer *buffer);

static inline bool
cursor_is_current(const SegmentCursor *cursor)
{
	return cursor->buffer != NULL &&
		pg_atomic_read_u64(&cursor->buffer->generation) == cursor->generation;
}

static inline int64
cursor_id_at(const SegmentCursor *cursor, uint64 position)
{
	return cursor->first_id + (int64) (position - cursor->first_pos) * cursor->increment;
}

/* Hand out the lowest of the IDs held. */
static inline int64
cursor_pop(SegmentCursor *cursor)
{
	return cursor_id_at(cursor, cursor->held_from++);
}

/*
 * Draw an ID without a lock.  On failure *position may be one
 * that buffer_position_cursor() can still honor.
 *
 * Should the segments be discarded between the check and the addition, the
 * draw began first and rightly gets an ID of the old range.  Its position is
 * then lost to the new range, which is a gap and no more.
 */
static inline bool
cursor_try_next(SegmentCursor *cursor, uint64 *position, int64 *id)
{
	*position = NO_POSITION;
	if (unlikely(!cursor_is_current(cursor)))
		return false;
	if (cursor->held_from < cursor->held_until)
	{
		*id = cursor_pop(cursor);
		return true;
	}

	*position = pg_atomic_fetch_add_u64(&cursor->buffer->next_pos, cursor->cache);
	if (unlikely(*position + cursor->cache > cursor->recheck_pos))
		return false;
	if (unlikely(cursor->cache > 1))
	{
		cursor->held_from = *position + 1;
		cursor->held_until = *position + cursor->cache;
	}
	*id = cursor_id_at(cursor, *position);
	return true;
}

#endif							/* LEAF_BUFFER_H */
