/*-------------------------------------------------------------------------
 *
 * buffer.c
 *	  A tag's two buffered segments, and how IDs are taken from them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "runtime/clock.h"
#include "segment/buffer.h"

static const IdRange no_range = {0, 0};

static uint64
window_end(const Entry *entry)
{
	return entry->first_ticket + range_count(entry->current, entry->stripe);
}

static bool
has_next(const Entry *entry)
{
	return entry->next.start < entry->next.end;
}

static uint64
window_tenth(const Entry *entry)
{
	return range_count(entry->current, entry->stripe) / 10;
}

/* Is over a tenth of the current segment used, with no other to follow it? */
bool
entry_needs_next(Entry *entry)
{
	return !has_next(entry) &&
		pg_atomic_read_u64(&entry->next_ticket) > entry->first_ticket + window_tenth(entry);
}

/*
 * Decide on a prefetch, now that the tickets below "used" are gone, and on
 * when to think of it again.  Looking again after each further tenth of the
 * segment retries a failed prefetch with no need for a timer.
 */
static Prefetch
plan_prefetch(Entry *entry, uint64 used, uint64 *checkpoint)
{
	uint64		end = window_end(entry);
	uint64		tenth = window_tenth(entry);

	if (has_next(entry))
	{
		*checkpoint = end;
		return PREFETCH_NOT_DUE;
	}
	if (used <= entry->first_ticket + tenth)
	{
		*checkpoint = entry->first_ticket + tenth;
		return PREFETCH_NOT_DUE;
	}

	*checkpoint = Min(used + tenth, end);
	if (entry->prefetching)
		return PREFETCH_ASKED;
	entry->prefetching = true;
	return PREFETCH_ASK;
}

/*
 * Renew a claim so that it holds at least one ID, moving on to the next
 * segment if need be; false if both are empty.  "ticket" is what claim_try()
 * left over from the same claim, or NO_TICKET.
 */
bool
entry_claim(Entry *entry, const Source *source, uint64 ticket, Claim *claim, Prefetch *prefetch)
{
	uint64		generation = pg_atomic_read_u64(&entry->generation);

	if (entry->source_id != source->id)
		return false;

	if (ticket < entry->first_ticket || ticket >= window_end(entry) || claim->generation != generation)
		ticket = pg_atomic_fetch_add_u64(&entry->next_ticket, entry->cache);

	if (ticket >= window_end(entry))
	{
		if (!has_next(entry))
			return false;

		/* Whoever has taken a later ticket meanwhile will find it honored. */
		entry->current = entry->next;
		entry->next = no_range;
		entry->first_ticket = ticket;
	}

	claim->entry = entry;
	claim->generation = generation;
	claim->first_ticket = entry->first_ticket;
	claim->first_id = range_first(entry->current, entry->stripe);
	claim->increment = entry->stripe.increment;
	claim->cache = entry->cache;
	claim->held_from = ticket;
	claim->held_until = Min(ticket + entry->cache, window_end(entry));

	if (entry->cache > 1)
		entry->lowest_cached = Min(entry->lowest_cached, claim_id(claim, ticket));
	*prefetch = plan_prefetch(entry, claim->held_until, &claim->checkpoint);
	return true;
}

/*
 * Buffer a segment whose reservation is durable.  Claims take the source and
 * the cache size for granted, so a change in either starts afresh.
 */
void
entry_publish(Entry *entry, const Source *source, const Grant *grant)
{
	if (entry->source_id != source->id || entry->cache != grant->cache)
	{
		entry_discard(entry);
		entry->source_id = source->id;
		entry->stripe = source->stripe;
		entry->cache = grant->cache;
	}

	Assert(!has_next(entry));
	entry->next = grant->range;
	entry->lowest_pending = NO_ID;
	growth_record(&entry->growth, range_count(grant->range, source->stripe), wall_clock_ms());
}

/* Give up all buffered IDs: here, in backends' caches and on their way. */
void
entry_discard(Entry *entry)
{
	pg_atomic_write_u64(&entry->generation,
						pg_atomic_add_fetch_u64(&leaf_shared->last_generation, 1));
	entry->current = entry->next = no_range;
	entry->first_ticket = pg_atomic_read_u64(&entry->next_ticket);
	entry->lowest_cached = entry->lowest_pending = NO_ID;
	entry->prefetching = false;
}

void
entry_note_error(Entry *entry, const char *message)
{
	shmem_free(&entry->stats.last_error);
	entry->stats.last_error = shmem_copy_string(message);
	entry->stats.last_error_at = GetCurrentTimestamp();
}

/* How many IDs the segments have left, and the lowest of them or NO_ID. */
int64
entry_buffered(Entry *entry, int64 *next_id)
{
	uint64		ticket = Min(pg_atomic_read_u64(&entry->next_ticket), window_end(entry));
	int64		left = (int64) (window_end(entry) - ticket);

	if (left > 0)
		*next_id = range_first(entry->current, entry->stripe) +
			(int64) (ticket - entry->first_ticket) * entry->stripe.increment;
	else
		*next_id = has_next(entry) ? range_first(entry->next, entry->stripe) : NO_ID;
	return left + range_count(entry->next, entry->stripe);
}

static Entry *
reuse_entry(void)
{
	Entry	   *entry;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	entry = shmem_address(leaf_shared->free_entries);
	if (entry != NULL)
		leaf_shared->free_entries = entry->name;
	LWLockRelease(&leaf_shared->lock);
	return entry;
}

static Entry *
allocate_entry(void)
{
	dsa_pointer pointer = dsa_allocate0(leaf_area, sizeof(Entry));
	Entry	   *entry = shmem_address(pointer);

	entry->self = pointer;
	pg_atomic_init_u64(&entry->next_ticket, NO_TICKET + 1);
	pg_atomic_init_u64(&entry->generation, 0);
	LWLockInitialize(&entry->lock, leaf_shared->tranche_id);
	return entry;
}

/* An empty entry, which nobody else can find yet. */
Entry *
entry_create(const char *tag)
{
	dsa_pointer name = shmem_copy_string(tag);
	Entry	   *entry = reuse_entry();

	if (entry == NULL)
		entry = allocate_entry();

	entry->name = name;
	entry->source_id = 0;
	entry->stripe = (Stripe) {.increment = 1};
	entry->cache = 1;
	entry->floor = 0;
	entry->growth = (Growth) {0};
	entry->stats = (EntryStats) {0};
	entry_discard(entry);
	return entry;
}

/* Put an unlocked entry that nobody can find any more on the free list. */
void
entry_recycle(Entry *entry)
{
	LWLockAcquire(&entry->lock, LW_EXCLUSIVE);
	entry_discard(entry);
	shmem_free(&entry->stats.last_error);
	shmem_free(&entry->name);
	LWLockRelease(&entry->lock);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	entry->name = leaf_shared->free_entries;
	leaf_shared->free_entries = entry->self;
	LWLockRelease(&leaf_shared->lock);
}
