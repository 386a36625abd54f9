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
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "segment/private.h"

/*
 * Each write leaves a version of the row that all later ones must pass.  After
 * so many, we write further ahead each time, and take the excess back at commit.
 */
#define EXACT_WRITES 1000

typedef struct PrivateTag
{
	char		tag[MAX_TAG_BYTES + 1]; /* hash key */
	int64		high_water;		/* end of all that was reserved; 0 if nothing */
	int64		written_ahead;	/* our latest max_id, if above that; or 0 */
	int64		reservations;
	bool		needs_repair;	/* the write to max_id may have been undone */

	uint64		source_id;
	IdRange		unused;
	Growth		growth;
} PrivateTag;

/* What a rollback to a savepoint must give back to a tag */
typedef struct Undo
{
	struct Undo *older;
	SubTransactionId subid;
	PrivateTag *state;
	int64		high_water;		/* before its row was deleted or restarted */
	const PrivateTag *renamed_to;	/* what was drawn there is of this row */
} Undo;

/* All in TopTransactionContext, and NULL until they are needed */
static HTAB *private_tags;
static Undo *undo_log;
static Undo *undone;			/* entries whose tags may need repair */
static bool has_reserved;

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

/* After an edit, somebody may rely on max_id staying where it is. */
static void
discard(PrivateTag *state)
{
	drop_unused(state);
	state->written_ahead = 0;
	state->growth.discarded = state->growth.segments;
}

static void
log_undo(PrivateTag *state, int64 high_water, const PrivateTag *renamed_to)
{
	Undo	   *undo;

	if (!IsSubTransaction())
		return;
	undo = MemoryContextAlloc(TopTransactionContext, sizeof(Undo));
	*undo = (Undo) {undo_log, GetCurrentSubTransactionId(), state, high_water, renamed_to};
	undo_log = undo;
}

/* Set max_id in the row at hand. */
static void
write_max_id(PrivateTag *state, Table *table, int64 max_id)
{
	alloc_set_max_id(table, max_id);
	state->written_ahead = max_id > state->high_water ? max_id : 0;
	has_reserved = true;
	log_undo(state, 0, NULL);
}

static void
write_high_water(PrivateTag *state)
{
	Table		table;
	int64		max_id;

	alloc_lock(&table, state->tag);
	max_id = alloc_read_row(table.row).max_id;
	if (max_id < state->high_water || max_id == state->written_ahead)
		write_max_id(state, &table, state->high_water);
	table_end(&table, NoLock);
}

/* Make up for a rollback to a savepoint, if there was one. */
static void
repair(PrivateTag *state)
{
	int64		max_id;

	if (!state->needs_repair)
		return;
	state->written_ahead = 0;

	if (alloc_inspect(state->tag, &max_id) != ROW_HELD)
	{
		/* The act that gave us the row is undone, and our IDs with it. */
		state->high_water = 0;
		drop_unused(state);
	}
	else
	{
		/*
		 * We may have lost the lock and taken it again, with others in
		 * between.
		 */
		buffer_table_discard(state->tag);
		if (max_id > state->unused.start)
			drop_unused(state);
		if (max_id < state->high_water)
			write_high_water(state);

		/* What we found may be undone in its turn. */
		log_undo(state, 0, NULL);
	}
	state->needs_repair = false;
}

void
private_repair_all(void)
{
	while (undone != NULL)
	{
		repair(undone->state);
		undone = undone->older;
	}
}

static void
before_commit(void)
{
	HASH_SEQ_STATUS scan;
	PrivateTag *state;

	private_repair_all();
	foreach_private_tag(state, scan)
	{
		int64		max_id;

		if (state->written_ahead > state->high_water && alloc_inspect(state->tag, &max_id) == ROW_HELD)
			write_high_water(state);
	}

	/* Our writes must be as durable as the worker's would have been. */
	if (has_reserved)
		require_durable_commit();
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (private_tags != NULL && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
		before_commit();
	else
	{
		private_tags = NULL;
		undo_log = undone = NULL;
		has_reserved = false;
	}
}

/* IDs rise, so one at least as high as "aborted" is that or a child of it. */
static void
at_subtransaction_event(SubXactEvent event, SubTransactionId aborted,
						SubTransactionId parent, void *arg)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && undo_log != NULL && undo_log->subid >= aborted)
	{
		Undo	   *undo = undo_log;
		PrivateTag *state = undo->state;
		int64		restored = undo->renamed_to ? undo->renamed_to->high_water : undo->high_water;

		if (restored > 0)
			drop_unused(state);
		state->high_water = Max(state->high_water, restored);
		state->needs_repair = true;

		undo_log = undo->older;
		undo->older = undone;
		undone = undo;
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
	return state;
}

/* How far beyond a reservation to write, so that the writes stay few. */
static int64
write_ahead_to(const PrivateTag *state, IdRange range)
{
	int64		size = range.end - range.start;

	if (state->reservations <= EXACT_WRITES)
		return range.end;
	return range.end + Min(Min(size, PG_INT32_MAX) * state->reservations, PG_INT64_MAX - range.end);
}

static IdRange
reserve(PrivateTag *state, Stripe stripe, RangeRequest ask)
{
	TagBuffer  *buffer;
	Table		table;
	TagRow		row;
	int64		stored;
	IdRange		range;

	repair(state);
	alloc_lock(&table, state->tag);

	if ((buffer = buffer_find(state->tag)) != NULL)
	{
		/* Shared IDs are lower than ours, and would come out of order. */
		if (!ask.is_block)
			buffer_discard(buffer);
		ask.floor = Max(ask.floor, buffer->floor);
		ask.at_least = Max(ask.at_least, buffer->at_least);
		buffer_unlock(buffer);
	}

	row = alloc_read_row(table.row);
	stored = row.max_id;
	if (stored == state->written_ahead && stored > 0)
		row.max_id = state->high_water;
	range = alloc_choose_range(&row, state->tag, &ask, stripe).range;

	state->high_water = range.end;
	state->reservations++;
	if (range.end > stored)
		write_max_id(state, &table, write_ahead_to(state, range));
	table_end(&table, NoLock);
	return range;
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

/* Reserve a block, or a segment for private_draw().  The row must be ROW_HELD, and the buffers verified. */
IdRange
private_reserve(const char *tag, const Source *source, const RangeRequest *request)
{
	PrivateTag *state = enter_state(tag);
	RangeRequest ask = *request;

	if (ask.is_block)
		return reserve(state, source->stripe, ask);

	range_request_segment(&ask, &state->growth);
	state->unused = reserve(state, source->stripe, ask);
	state->source_id = source->id;
	growth_record(&state->growth, range_count(state->unused, source->stripe), wall_clock_ms());
	return state->unused;
}

/* No ID that this transaction has set aside is lower; NO_ID if there is none. */
int64
private_lowest_id(const char *tag)
{
	const PrivateTag *state = find_state(tag);

	if (state != NULL && state->unused.start < state->unused.end)
		return state->unused.start;
	return state != NULL && state->written_ahead > 0 ? state->high_water : NO_ID;
}

void
private_skip_past(const char *tag, int64 id)
{
	PrivateTag *state = find_state(tag);

	if (state == NULL || id < state->unused.start)
		return;
	state->unused.start = Min(id_past(id), state->unused.end);
	if (id >= state->unused.end)
		state->growth.discarded = state->growth.segments;
}

/* What max_id should be at least; 0 if this transaction has reserved nothing. */
int64
private_high_water(const char *tag)
{
	const PrivateTag *state = find_state(tag);

	return state ? state->high_water : 0;
}

static void
retire(PrivateTag *state)
{
	log_undo(state, state->high_water, NULL);
	state->high_water = 0;
	state->needs_repair = false;
	state->growth = (Growth) {0};
	discard(state);
}

static void
apply_to_tag(void (*action) (PrivateTag *), const char *tag)
{
	PrivateTag *state = find_state(tag);

	if (state != NULL)
		action(state);
}

static void
apply_to_all(void (*action) (PrivateTag *))
{
	HASH_SEQ_STATUS scan;
	PrivateTag *state;

	if (private_tags == NULL)
		return;
	foreach_private_tag(state, scan)
		action(state);
}

void
private_discard(const char *tag)
{
	apply_to_tag(discard, tag);
}

void
private_discard_all(void)
{
	apply_to_all(discard);
}

/* From here on, a row with this tag owes nothing to the IDs drawn so far. */
void
private_retire(const char *tag)
{
	apply_to_tag(retire, tag);
}

void
private_retire_all(void)
{
	apply_to_all(retire);
}

/* If the rename is rolled back, the IDs drawn under the new name stay used. */
void
private_rename(const char *old_tag, const char *new_tag)
{
	if (IsSubTransaction())
		log_undo(enter_state(old_tag), 0, enter_state(new_tag));
}
