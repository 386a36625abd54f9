/*-------------------------------------------------------------------------
 *
 * xact.c
 *	  Reservations by a transaction that holds the lock on a tag's row.
 *
 * The worker cannot serve such a transaction: it may not even see the row.  So
 * the transaction advances max_id itself.  The IDs stay out of shared memory,
 * because they come free again if it rolls back; nobody else can reserve any
 * until then.
 *
 * The difficulty is a rollback to a savepoint, which undoes the write to max_id
 * while the transaction, and its right to the IDs that it drew, lives on.  We
 * keep a high-water mark, and put max_id back up before anything relies on it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "runtime/clock.h"
#include "segment/buffer_table.h"
#include "segment/xact.h"

/* The mark of a row that was deleted, renamed or restarted, and may return */
typedef struct RetiredMark
{
	struct RetiredMark *older;
	SubTransactionId retired_in;
	int64		high_water;
} RetiredMark;

typedef struct PrivateTag
{
	char		tag[MAX_TAG_BYTES + 1]; /* hash key */
	int64		high_water;		/* end of all that was reserved; 0 if nothing */
	SubTransactionId written_in;	/* where max_id was last brought up to it */
	bool		needs_repair;	/* that write may have been undone */
	RetiredMark *retired;

	uint64		source_id;
	IdRange		unused;
	Growth		growth;
} PrivateTag;

/* Lives in TopTransactionContext; NULL until the first private reservation. */
static HTAB *private_tags;

#define foreach_private_tag(state, scan) \
	for (hash_seq_init(&(scan), private_tags); ((state) = hash_seq_search(&(scan))) != NULL;)

static PrivateTag *
find_state(const char *tag)
{
	return private_tags ? hash_search(private_tags, tag, HASH_FIND, NULL) : NULL;
}

static void
drop_unused(PrivateTag *state)
{
	state->unused.start = state->unused.end;
}

static void
note_write(PrivateTag *state)
{
	state->written_in = GetCurrentSubTransactionId();
	state->needs_repair = false;
}

/* Make up for a rollback to a savepoint, if there was one. */
static void
repair(PrivateTag *state)
{
	int64		max_id;

	if (!state->needs_repair)
		return;

	if (alloc_inspect(state->tag, &max_id) != ROW_HELD)
	{
		/* The act that gave us the row is undone, and our IDs with it. */
		state->high_water = 0;
		state->needs_repair = false;
		drop_unused(state);
		return;
	}

	/* We may have lost the lock and taken it again, with others in between. */
	buffer_table_discard(state->tag);
	if (max_id > state->unused.start)
		drop_unused(state);

	if (max_id < state->high_water)
	{
		Table		table;

		alloc_lock(&table, state->tag, NULL);
		alloc_set_max_id(&table, Max(state->high_water,
									 DatumGetInt64(row_get(table.row, Anum_leaf_alloc_max_id))));
		table_end(&table, NoLock);
	}
	note_write(state);
}

void
private_repair_all(void)
{
	HASH_SEQ_STATUS scan;
	PrivateTag *state;

	if (private_tags == NULL)
		return;
	foreach_private_tag(state, scan)
		repair(state);
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (private_tags != NULL && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
	{
		private_repair_all();

		/* Our writes must be as durable as the worker's would have been. */
		if (synchronous_commit < SYNCHRONOUS_COMMIT_ON)
			set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION,
							  GUC_ACTION_LOCAL, true, 0, false);
	}
	else
		private_tags = NULL;
}

/* IDs rise, so one at least as high as "aborted" is that or a child of it. */
static void
at_subtransaction_event(SubXactEvent event, SubTransactionId aborted,
						SubTransactionId parent, void *arg)
{
	HASH_SEQ_STATUS scan;
	PrivateTag *state;

	if (event != SUBXACT_EVENT_ABORT_SUB || private_tags == NULL)
		return;

	foreach_private_tag(state, scan)
	{
		state->needs_repair |= state->written_in >= aborted;
		while (state->retired != NULL && state->retired->retired_in >= aborted)
		{
			state->high_water = Max(state->high_water, state->retired->high_water);
			state->retired = state->retired->older;
			state->needs_repair = true;
			drop_unused(state);
		}
	}
}

static PrivateTag *
enter_state(const char *tag)
{
	static bool callbacks_registered;
	PrivateTag *state;
	bool		found;

	if (!callbacks_registered)
	{
		RegisterXactCallback(at_transaction_event, NULL);
		RegisterSubXactCallback(at_subtransaction_event, NULL);
		callbacks_registered = true;
	}
	if (private_tags == NULL)
	{
		HASHCTL		control = {
			.keysize = MAX_TAG_BYTES + 1,
			.entrysize = sizeof(PrivateTag),
			.hcxt = TopTransactionContext,
		};

		private_tags = hash_create("leaf private tags", 8, &control,
								   HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	}

	state = hash_search(private_tags, tag, HASH_ENTER, &found);
	if (!found)
		memset(&state->high_water, 0, sizeof(PrivateTag) - offsetof(PrivateTag, high_water));
	repair(state);
	return state;
}

static IdRange
reserve(PrivateTag *state, const Source *source, RangeRequest *ask)
{
	TagBuffer  *buffer = buffer_find(state->tag);
	Table		table;
	Reservation reservation;

	if (buffer != NULL)
	{
		/* Shared IDs are lower than ours, and would come out of order. */
		if (!ask->is_block)
			buffer_discard(buffer);
		ask->floor = buffer->floor;
		buffer_unlock(buffer);
	}

	alloc_lock(&table, state->tag, NULL);
	reservation = alloc_reserve(&table, state->tag, ask, source->stripe);
	table_end(&table, NoLock);

	state->high_water = reservation.range.end;
	note_write(state);
	return reservation.range;
}

/* Draw from this transaction's own segment, if it has one with IDs left. */
bool
private_draw(const char *tag, const Source *source, int64 *id)
{
	PrivateTag *state = find_state(tag);

	if (state == NULL)
		return false;
	repair(state);
	if (state->source_id != source->id || range_count(state->unused, source->stripe) == 0)
		return false;

	*id = range_first(state->unused, source->stripe);
	state->unused.start = *id + 1;
	return true;
}

/* Reserve a segment for private_draw().  The row must be ROW_HELD. */
void
private_refill(const char *tag, const Source *source)
{
	PrivateTag *state = enter_state(tag);
	RangeRequest ask = {0};

	range_request_segment(&ask, &state->growth);
	state->unused = reserve(state, source, &ask);
	state->source_id = source->id;
	growth_record(&state->growth, range_count(state->unused, source->stripe), wall_clock_ms());
}

IdRange
private_reserve_block(const char *tag, const Source *source, RangeRequest *ask)
{
	return reserve(enter_state(tag), source, ask);
}

/* No ID left in this transaction's segment is lower; NO_ID if there is none. */
int64
private_lowest_id(const char *tag)
{
	const PrivateTag *state = find_state(tag);

	return state && state->unused.start < state->unused.end ? state->unused.start : NO_ID;
}

/* What max_id should be at least; 0 if this transaction has reserved nothing. */
int64
private_high_water(const char *tag)
{
	const PrivateTag *state = find_state(tag);

	return state ? state->high_water : 0;
}

void
private_discard(const char *tag)
{
	PrivateTag *state = find_state(tag);

	if (state != NULL)
		drop_unused(state);
}

static void
retire(PrivateTag *state)
{
	RetiredMark *mark = MemoryContextAlloc(TopTransactionContext, sizeof(RetiredMark));

	mark->older = state->retired;
	mark->retired_in = GetCurrentSubTransactionId();
	mark->high_water = state->high_water;

	state->retired = mark;
	state->high_water = 0;
	state->needs_repair = false;
	state->growth = (Growth) {0};
	drop_unused(state);
}

/* From here on, a row with this tag owes nothing to the IDs drawn so far. */
void
private_retire(const char *tag)
{
	PrivateTag *state = find_state(tag);

	if (state != NULL)
		retire(state);
}

void
private_retire_all(void)
{
	HASH_SEQ_STATUS scan;
	PrivateTag *state;

	if (private_tags == NULL)
		return;
	foreach_private_tag(state, scan)
		retire(state);
}
