/*-------------------------------------------------------------------------
 *
 * segment.h
 *	  Tags: their buffers, draws and administration.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SEGMENT_H
#define LEAF_SEGMENT_H

#include "datatype/timestamp.h"
#include "fmgr.h"
#include "lib/ilist.h"

#include "request/request.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* ----------
 * A tag's two buffered segments, and how IDs are taken from them (buffer.c)
 *
 * Each buffer has a position counter, which only ever rises.  When a segment
 * becomes current, a range of positions is assigned to its IDs.  A backend keeps
 * a copy of that range in a SegmentCursor, and so draws with one atomic addition: a
 * position inside the range is an ID that nobody else can get.
 * ----------
 */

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
	int64		at_least;		/* ranges that are yet to come start here */
	TransactionId reserved_by;	/* of the latest segment, if it may go back */
	Growth		growth;
	PositionMark pace;			/* some way back, to tell the pace of draws */
	PositionMark seen;			/* since when the worker has seen no draw */
	uint64		followers;		/* those last read; see key/reading.c */
	BufferStats stats;
} TagBuffer;

/* What whoever made a cursor must do for the next segment */
typedef enum Prefetch
{
	PREFETCH_NOT_DUE,
	PREFETCH_ASK,
	PREFETCH_ASKED,
} Prefetch;

/* These take the buffer locked exclusively, as buffer_find() returns it. */
extern bool buffer_position_cursor(TagBuffer *buffer, uint64 source_id, uint64 position,
								   SegmentCursor *cursor, Prefetch *prefetch);
extern bool buffer_needs_next(TagBuffer *buffer);
extern void buffer_publish(TagBuffer *buffer, uint64 source_id, Stripe stripe, const Reservation *reservation);
extern bool buffer_skip_past(TagBuffer *buffer, int64 id);
extern int64 buffer_seal(TagBuffer *buffer, int64 max_id);
extern void buffer_discard(TagBuffer *buffer);
extern void buffer_note_error(TagBuffer *buffer, const char *message);
extern int64 buffer_remaining(TagBuffer *buffer, int64 *next_id);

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

/* ----------
 * The shared hash table from a database's tags to their buffers (buffer_table.c)
 * ----------
 */

/*
 * dshash wants keys of one size, and the longest tag is 512 bytes.  So a
 * search points to its tag, while a stored item has it in its buffer.
 */
typedef struct BufferTableItem
{
	const char *sought;			/* NULL in a stored item */
	dsa_pointer buffer;
} BufferTableItem;

typedef void (*BufferVisitor) (TagBuffer *buffer, void *arg);

/* These return the buffer locked exclusively, for buffer_unlock(). */
extern TagBuffer *buffer_find(const char *tag);
extern TagBuffer *buffer_enter(const char *tag);

extern void buffer_table_discard(const char *tag);
extern void buffer_table_remove(const char *tag);
extern void buffer_table_visit(BufferVisitor visitor, void *arg);
extern List *buffer_table_tags(bool (*filter) (TagBuffer *buffer));
extern void buffer_table_destroy(dshash_table_handle handle);

static inline void
buffer_unlock(TagBuffer *buffer)
{
	LWLockRelease(&buffer->lock);
}

/* ----------
 * Locking and adding a tag's row (row.c)
 * ----------
 */

extern RowLockResult alloc_lock_row(Table *table, const char *tag, Blocker *blocker);
extern void alloc_lock(Table *table, const char *tag);
extern void alloc_insert(Table *table, const char *tag, const TagSpec *spec);

/* Lock a tag's row and return its max_id, or -1 if there is no such tag. */
extern int64 tag_lock(const char *tag);

/* ----------
 * Noticing changes to leaf_alloc that its triggers did not see (verify.c)
 * ----------
 */

extern bool buffers_need_verifying;

extern void buffers_verify_now(void);

/* Call before relying on a buffer.  Needs a transaction. */
static inline void
buffers_verify(void)
{
	if (unlikely(buffers_need_verifying))
		buffers_verify_now();
}

/* ----------
 * What a backend remembers of each tag that it draws from (session.c)
 * ----------
 */

typedef struct SessionTag
{
	SegmentCursor cursor;
	int64		last_id;		/* NO_ID before the first draw */
	uint64		drawn_sum;		/* of id_weight() since a following trigger
								 * last looked */
	uint64		source_id;		/* the source under which the cursor was made */

	/* This role may draw, for as long as cache_version is this. */
	Oid			checked_role;
	uint64		checked_version;

	/* See key/stray.c; likewise good for one cache_version. */
	int64		stray_from;
	uint64		stray_version;

	bool		is_transient;
	dlist_node	recent;			/* its place among the transient ones */
	int			length;
	char		tag[FLEXIBLE_ARRAY_MEMBER];
} SessionTag;

/* The pointers are good for as long as cache_version stays the same. */
extern SessionTag *session_tag_get(Datum tag);
extern SessionTag *session_tag_get_again(Datum tag);
extern SessionTag *session_tag_get_transient(Datum tag);

/* Never zero, so that a sum of these tells whether anything was drawn. */
static inline uint64
id_weight(int64 id)
{
	return (uint64) id + 1;
}

/* ----------
 * Drawing from a tag, for SQL functions other than leaf_next_id() (nextid.c)
 * ----------
 */

/* Make a tag that a draw found missing, or raise an error.  It is tried once. */
typedef void (*TagCreator) (const char *tag, void *arg);

/*
 * Be leaf_next_id() for the call at hand, checks included.  "function" is its
 * name for messages.  Uses fn_extra.
 */
extern Datum draw_or_create(FunctionCallInfo fcinfo, const char *function, TagCreator create);

/*
 * Draw from one of very many tags, of which a backend remembers only the most
 * recent.  The caller has checked the right to draw.
 */
extern int64 draw_transient(Datum tag, const char *function, TagCreator create, void *arg);

/* Repeat that under the same cache_version; false if the tag is gone. */
extern bool draw_again(SessionTag *session_tag, int64 *id);

/* How the columns that follow a tag keep it above their IDs; see key/reading.c */
typedef struct DrawHooks
{
	/*
	 * In each statement; raises cache_version to have the next called again
	 */
	void		(*notice_changes) (void);

	/* Before the first draw from a lasting tag under each cache_version */
	void		(*before_draw) (const char *tag);

	/*
	 * The lower bound of any range that a backend asks for; -1 if the tag is
	 * missing
	 */
	int64		(*lowest_free) (const char *tag);
} DrawHooks;

extern DrawHooks draw_hooks;

/* ----------
 * What the code for users' columns may ask of a tag (create.c, node.c, unused.c)
 * ----------
 */

/*
 * These go through the worker, so they leave no lock and survive a rollback,
 * unless this transaction holds the lock on the row or the table.  On a node
 * the allocator does the work.  They check no privilege here.
 */

/* Create a tag unless it exists, and say whether this call did. */
extern bool tag_create_if_missing(const char *tag, const TagSpec *spec);

/* The same without the worker, so that a rollback does undo it */
extern bool tag_create_in_transaction(const char *tag, const TagSpec *spec);

/* On a node: does our login administer tags?  A missing tag's max_id is -1. */
extern bool tag_inspect_on_allocator(const char *tag, int64 *max_id);

/*
 * On a node: have the allocator create or advance a tag, as our login.
 * False if that login does not administer tags.
 */
extern bool tag_advance_on_allocator(const char *tag, const TagSpec *spec);

/*
 * Make all later draws exceed "id", with at most one write.  A missing tag is
 * left alone, and a node's allocator hears of it with the next request.
 */
extern void tag_skip_past(const char *tag, int64 id);

/* The same without a write, and so for only as long as the buffer lasts */
extern void tag_skip_in_memory(const char *tag, int64 id);

/* As buffer_pass_over() */
extern bool tag_pass_over(const char *tag, int64 id);

/* Return the unused IDs to the row, if that is safe.  Call before locking it. */
extern void tag_give_back(const char *tag);

/* The lowest ID that a tag could still hand out here; NO_ID if it has none. */
extern int64 tag_lowest_unused(const char *tag);

/* Has this database had IDs of the tag from an allocator? */
extern bool tag_has_floor(const char *tag);

/* ----------
 * Tag administration, in the caller's transaction and with its rights (admin.c)
 * ----------
 */

/*
 * Check that the caller may administer tags, and say whether they live on an
 * allocator, which is an error unless node_ok.
 */
extern bool admin_begin(bool node_ok);
extern void admin_check_caller(void);

/* False if the tag exists.  "description" may be NULL. */
extern bool admin_create_tag(const char *tag, const TagSpec *spec, const char *description);

/* These raise an error if it does not. */
extern void admin_advance_tag(const char *tag, int64 at_least);
extern void admin_restart_tag(const char *tag, int64 start);

/* ----------
 * Applying edits of leaf_alloc to the buffered IDs (edit.c)
 * ----------
 */

extern void edit_forget_all_tags(void);
extern void edit_reset_new_tag(const char *tag);

/* citus_workers.c; does nothing except on a coordinator */
extern void citus_workers_discard_tag(const char *tag);

#endif							/* LEAF_SEGMENT_H */
