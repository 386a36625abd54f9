/*-------------------------------------------------------------------------
 *
 * buffer.c
 *	  A tag's two buffered segments, and how IDs are taken from them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "runtime/runtime.h"
#include "segment/private.h"

static const IdRange no_range = {0, 0};

static uint64
end_pos(const TagBuffer *buffer)
{
	return buffer->first_pos + range_count(buffer->current, buffer->stripe);
}

static bool
has_next(const TagBuffer *buffer)
{
	return buffer->next.start < buffer->next.end;
}

static uint64
tenth_of_current(const TagBuffer *buffer)
{
	return range_count(buffer->current, buffer->stripe) / 10;
}

/* Is over a tenth of the current segment used, with no other to follow it? */
bool
buffer_needs_next(TagBuffer *buffer)
{
	return !has_next(buffer) &&
		pg_atomic_read_u64(&buffer->next_pos) > buffer->first_pos + tenth_of_current(buffer);
}

/*
 * Decide on a prefetch, now that the positions below "used" are gone, and on
 * when to think of it again.  Looking again after each further tenth of the
 * segment retries a failed prefetch with no need for a timer.
 */
static Prefetch
plan_prefetch(TagBuffer *buffer, uint64 used, uint64 *recheck_pos)
{
	uint64		end = end_pos(buffer);
	uint64		tenth = tenth_of_current(buffer);

	if (has_next(buffer))
	{
		*recheck_pos = end;
		return PREFETCH_NOT_DUE;
	}
	if (used <= buffer->first_pos + tenth)
	{
		*recheck_pos = buffer->first_pos + tenth;
		return PREFETCH_NOT_DUE;
	}

	*recheck_pos = Min(used + tenth, end);
	if (buffer->prefetching)
		return PREFETCH_ASKED;
	buffer->prefetching = true;
	return PREFETCH_ASK;
}

/*
 * Renew a cursor so that it holds at least one ID, moving on to the next
 * segment if need be; false if both are empty.  "position" is what cursor_try_next()
 * left over from the same cursor, or NO_POSITION.
 */
bool
buffer_position_cursor(TagBuffer *buffer, uint64 source_id, uint64 position, SegmentCursor *cursor, Prefetch *prefetch)
{
	uint64		generation = pg_atomic_read_u64(&buffer->generation);

	if (buffer->source_id != source_id)
		return false;

	if (position < buffer->first_pos || position >= end_pos(buffer) || cursor->generation != generation)
		position = pg_atomic_fetch_add_u64(&buffer->next_pos, buffer->cache);

	if (position >= end_pos(buffer))
	{
		if (!has_next(buffer))
			return false;

		/* Whoever has taken a later position meanwhile will find it honored. */
		buffer->current = buffer->next;
		buffer->next = no_range;
		buffer->first_pos = position;
	}

	cursor->buffer = buffer;
	cursor->generation = generation;
	cursor->first_pos = buffer->first_pos;
	cursor->first_id = range_first(buffer->current, buffer->stripe);
	cursor->increment = buffer->stripe.increment;
	cursor->cache = buffer->cache;
	cursor->held_from = position;
	cursor->held_until = Min(position + buffer->cache, end_pos(buffer));

	if (buffer->cache > 1)
		buffer->lowest_cached = Min(buffer->lowest_cached, cursor_id_at(cursor, position));
	*prefetch = plan_prefetch(buffer, cursor->held_until, &cursor->recheck_pos);
	return true;
}

static void
move_halfway(PositionMark *mark, uint64 position, int64 now_ms)
{
	mark->position += (position - mark->position) / 2;
	mark->at_ms += (now_ms - mark->at_ms) / 2;
}

static void
trim_next(TagBuffer *buffer, int64 start)
{
	buffer->next.start = Min(Max(start, buffer->next.start), buffer->next.end);
	if (range_count(buffer->next, buffer->stripe) == 0)
		buffer->next = no_range;
}

/*
 * Buffer a segment whose reservation is durable.  Cursors take the source and
 * the cache size for granted, so a change in either starts afresh.
 */
void
buffer_publish(TagBuffer *buffer, uint64 source_id, Stripe stripe, const Reservation *reservation)
{
	if (buffer->source_id != source_id || buffer->cache != reservation->cache)
	{
		buffer_discard(buffer);
		buffer->source_id = source_id;
		buffer->stripe = stripe;
		buffer->cache = reservation->cache;
	}

	Assert(!has_next(buffer));
	buffer->next = reservation->range;
	trim_next(buffer, buffer->at_least);
	buffer->lowest_pending = NO_ID;
	growth_record(&buffer->growth, range_count(reservation->range, stripe), wall_clock_ms());
	move_halfway(&buffer->pace, pg_atomic_read_u64(&buffer->next_pos), steady_clock_ms());
}

/* Send every cursor back to the buffer, and void the refills under way. */
static void
start_generation(TagBuffer *buffer)
{
	pg_atomic_write_u64(&buffer->generation, pg_atomic_add_fetch_u64(&leaf_shared->last_generation, 1));
	buffer->lowest_cached = NO_ID;
	buffer->prefetching = false;
}

/* Drop the current segment's IDs up to this one.  Only their use may grow the next. */
static void
skip_in_current(TagBuffer *buffer, int64 id)
{
	IdRange		skipped = {buffer->current.start, Max(Min(id_past(id), buffer->current.end), buffer->current.start)};
	uint64		target = buffer->first_pos + range_count(skipped, buffer->stripe);
	uint64		position = pg_atomic_read_u64(&buffer->next_pos);

	while (position < target && !pg_atomic_compare_exchange_u64(&buffer->next_pos, &position, target))
		continue;
	if (position + tenth_of_current(buffer) < target)
		buffer->growth.discarded = buffer->growth.segments;
}

/* Drop the IDs up to this one, and say whether any are left. */
bool
buffer_skip_past(TagBuffer *buffer, int64 id)
{
	if (buffer->lowest_cached <= id)
		start_generation(buffer);
	skip_in_current(buffer, id);
	trim_next(buffer, id_past(id));
	return pg_atomic_read_u64(&buffer->next_pos) < end_pos(buffer) || has_next(buffer);
}

static bool
range_holds(IdRange range, Stripe stripe, int64 id)
{
	return id >= range.start && id < range.end && id % stripe.increment == stripe.offset;
}

/*
 * See to it that one ID is never handed out, but keep the segments that lack it.
 * True if it lies above both, where only "at_least" remembers it.
 */
bool
buffer_pass_over(TagBuffer *buffer, int64 id)
{
	int64		next_id;

	buffer_remaining(buffer, &next_id);
	if (range_holds((IdRange) {buffer->lowest_cached, Min(next_id, buffer->floor)}, buffer->stripe, id))
		start_generation(buffer);
	if (range_holds(buffer->current, buffer->stripe, id))
		skip_in_current(buffer, id);
	if (range_holds(buffer->next, buffer->stripe, id))
		trim_next(buffer, id_past(id));

	buffer->at_least = Max(buffer->at_least, id_past(id));
	return id >= buffer->floor;
}

/*
 * Empty the buffer, and return the start of the unused run that ends at max_id.
 *
 * A discard alone lets a draw that has checked the generation finish.  So one
 * addition takes all the positions that are left: each draw has either come
 * before it, and counts as used, or finds itself beyond the current segment.
 */
int64
buffer_seal(TagBuffer *buffer, int64 max_id)
{
	uint64		size = end_pos(buffer) - buffer->first_pos;
	uint64		used = pg_atomic_fetch_add_u64(&buffer->next_pos, (int64) size) - buffer->first_pos;
	int64		start = max_id;

	Assert(buffer->stripe.increment == 1);
	if (has_next(buffer) && buffer->next.end == start)
		start = buffer->next.start;
	if (used < size && buffer->current.end == start)
		start = buffer->current.start + (int64) used;

	buffer_discard(buffer);
	buffer->lowest_pending = start;
	buffer->floor = Min(buffer->floor, start);
	return start;
}

/* No ID that is here, in a backend's cache or on its way is lower. */
int64
buffer_lowest_id(TagBuffer *buffer)
{
	int64		next_id;

	buffer_remaining(buffer, &next_id);
	return Min(next_id, Min(buffer->lowest_cached, buffer->lowest_pending));
}

/* Give up all buffered IDs: here, in backends' caches and on their way. */
void
buffer_discard(TagBuffer *buffer)
{
	start_generation(buffer);
	buffer->current = buffer->next = no_range;
	buffer->first_pos = pg_atomic_read_u64(&buffer->next_pos);
	buffer->lowest_pending = NO_ID;
	buffer->reserved_by = InvalidTransactionId;
	buffer->growth.discarded = buffer->growth.segments;
	buffer->pace = buffer->seen = (PositionMark) {buffer->first_pos, steady_clock_ms()};
}

void
buffer_note_error(TagBuffer *buffer, const char *message)
{
	shmem_free(&buffer->stats.last_error);
	buffer->stats.last_error = shmem_copy_string(message);
	buffer->stats.last_error_at = GetCurrentTimestamp();
}

/* How many IDs the segments have left, and the lowest of them or NO_ID. */
int64
buffer_remaining(TagBuffer *buffer, int64 *next_id)
{
	uint64		position = Min(pg_atomic_read_u64(&buffer->next_pos), end_pos(buffer));
	int64		left = (int64) (end_pos(buffer) - position);

	if (left > 0)
		*next_id = range_first(buffer->current, buffer->stripe) +
			(int64) (position - buffer->first_pos) * buffer->stripe.increment;
	else
		*next_id = has_next(buffer) ? range_first(buffer->next, buffer->stripe) : NO_ID;
	return left + range_count(buffer->next, buffer->stripe);
}

static TagBuffer *
reuse_buffer(void)
{
	TagBuffer  *buffer;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	buffer = shmem_address(leaf_shared->free_buffers);
	if (buffer != NULL)
		leaf_shared->free_buffers = buffer->name;
	LWLockRelease(&leaf_shared->lock);
	return buffer;
}

static TagBuffer *
allocate_buffer(void)
{
	dsa_pointer pointer = dsa_allocate0(leaf_area, sizeof(TagBuffer));
	TagBuffer  *buffer = shmem_address(pointer);

	buffer->self = pointer;
	pg_atomic_init_u64(&buffer->next_pos, NO_POSITION + 1);
	pg_atomic_init_u64(&buffer->generation, 0);
	LWLockInitialize(&buffer->lock, leaf_shared->tranche_id);
	return buffer;
}

/* An empty buffer, which nobody else can find yet. */
TagBuffer *
buffer_create(const char *tag)
{
	dsa_pointer name = shmem_copy_string(tag);
	TagBuffer  *buffer = reuse_buffer();

	if (buffer == NULL)
		buffer = allocate_buffer();

	buffer->name = name;
	buffer->source_id = 0;
	buffer->stripe = (Stripe) {.increment = 1};
	buffer->cache = 1;
	buffer->is_remote = buffer->floor_is_unstored = false;
	buffer->floor = buffer->at_least = 0;
	buffer->followers = 0;
	buffer->growth = (Growth) {0};
	buffer->stats = (BufferStats) {0};
	buffer_discard(buffer);
	return buffer;
}

/* Put an unlocked buffer that nobody can find any more on the free list. */
void
buffer_recycle(TagBuffer *buffer)
{
	LWLockAcquire(&buffer->lock, LW_EXCLUSIVE);
	buffer_discard(buffer);
	shmem_free(&buffer->stats.last_error);
	shmem_free(&buffer->name);
	LWLockRelease(&buffer->lock);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	buffer->name = leaf_shared->free_buffers;
	leaf_shared->free_buffers = buffer->self;
	LWLockRelease(&leaf_shared->lock);
}
