/*-------------------------------------------------------------------------
 *
 * buffer.h
 *	  A tag's two buffered segments, and how IDs are taken from them.
 *
 * Each entry has a ticket counter, which only ever rises.  When a segment
 * becomes current, a window of tickets is assigned to its IDs.  A backend keeps
 * a copy of that window in a Claim, and so draws with one atomic addition: a
 * ticket inside the window is an ID that nobody else can get.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BUFFER_H
#define LEAF_BUFFER_H

#include "datatype/timestamp.h"

#include "catalog/leaf_alloc.h"
#include "runtime/guc.h"
#include "runtime/shmem.h"

#define NO_TICKET 0
#define NO_ID PG_INT64_MAX

/* What leaf_segments tells about a tag's past */
typedef struct EntryStats
{
	int64		stalls;
	int64		stall_us;
	dsa_pointer last_error;
	TimestampTz last_error_at;
} EntryStats;

/*
 * Backends keep pointers to entries and use the two atomics without a lock,
 * so an entry is never freed, only recycled.
 */
typedef struct Entry
{
	pg_atomic_uint64 next_ticket;

	dsa_pointer self;
	dsa_pointer name;			/* while recycled, the next free entry */

	LWLock		lock;			/* guards all below, and setting generation */
	uint64		source_id;		/* where the segments came from */
	Stripe		stripe;
	int32		cache;
	bool		prefetching;	/* a background request is under way */
	IdRange		current;
	IdRange		next;
	uint64		first_ticket;	/* stands for the first ID of "current" */

	/*
	 * Changes whenever the segments are discarded, to a value that no entry
	 * has had.  It is a cache line away from next_ticket, so that reading it
	 * does not contend with other backends' draws.
	 */
	pg_atomic_uint64 generation;

	int64		lowest_cached;	/* no backend's cache holds a lower ID */
	int64		lowest_pending; /* start of a segment on its way here */
	int64		floor;			/* end of the highest range received */
	Growth		growth;
	EntryStats	stats;
} Entry;

/* A backend's view of the current segment, and the IDs it has taken from it */
typedef struct Claim
{
	Entry	   *entry;			/* NULL if there is no claim */
	uint64		generation;
	uint64		first_ticket;
	uint64		checkpoint;		/* from this ticket on, consult the entry */
	int64		first_id;
	int64		increment;
	int64		cache;
	uint64		held_from;		/* tickets taken and not yet handed out */
	uint64		held_until;
} Claim;

/* What whoever made a claim must do for the next segment */
typedef enum Prefetch
{
	PREFETCH_NOT_DUE,
	PREFETCH_ASK,
	PREFETCH_ASKED,
} Prefetch;

/* These take the entry locked exclusively; see buffer_table.h. */
extern bool entry_claim(Entry *entry, const Source *source, uint64 ticket,
						Claim *claim, Prefetch *prefetch);
extern bool entry_needs_next(Entry *entry);
extern void entry_publish(Entry *entry, const Source *source, const Grant *grant);
extern void entry_discard(Entry *entry);
extern void entry_note_error(Entry *entry, const char *message);
extern int64 entry_buffered(Entry *entry, int64 *next_id);

extern Entry *entry_create(const char *tag);
extern void entry_recycle(Entry *entry);

static inline bool
claim_is_current(const Claim *claim)
{
	return claim->entry != NULL &&
		pg_atomic_read_u64(&claim->entry->generation) == claim->generation;
}

static inline int64
claim_id(const Claim *claim, uint64 ticket)
{
	return claim->first_id + (int64) (ticket - claim->first_ticket) * claim->increment;
}

/* Hand out the lowest of the IDs held. */
static inline int64
claim_pop(Claim *claim)
{
	return claim_id(claim, claim->held_from++);
}

/*
 * Draw an ID without a lock.  On failure *ticket may be one
 * that entry_claim() can still honor.
 *
 * Should the segments be discarded between the check and the addition, the
 * draw began first and rightly gets an ID of the old window.  Its ticket is
 * then lost to the new window, which is a gap and no more.
 */
static inline bool
claim_try(Claim *claim, uint64 *ticket, int64 *id)
{
	*ticket = NO_TICKET;
	if (unlikely(!claim_is_current(claim)))
		return false;
	if (claim->held_from < claim->held_until)
	{
		*id = claim_pop(claim);
		return true;
	}

	*ticket = pg_atomic_fetch_add_u64(&claim->entry->next_ticket, claim->cache);
	if (unlikely(*ticket + claim->cache > claim->checkpoint))
		return false;
	if (unlikely(claim->cache > 1))
	{
		claim->held_from = *ticket + 1;
		claim->held_until = *ticket + claim->cache;
	}
	*id = claim_id(claim, *ticket);
	return true;
}

#endif							/* LEAF_BUFFER_H */
