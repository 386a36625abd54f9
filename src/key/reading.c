/*-------------------------------------------------------------------------
 *
 * reading.c
 *	  Keeping a tag above what its followers hold.
 *
 * A tag hands out only IDs above what its followers held when they were last read,
 * and their triggers see to the rows that come later.  They are read when their
 * fingerprints are not those that the buffer was last checked against, and
 * whenever a backend must ask for a range.
 *
 * That is an index lookup, or a look at a few blocks.  A column that would take a
 * scan, or a wait for a lock, is spared it if leaf_reading has its fingerprint.
 * Losing that row costs another reading, and never a low ID.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "cluster/cluster.h"
#include "key/private.h"
#include "runtime/compat.h"
#include "store/store.h"

/* A scan records its progress after so many blocks, and then less and less often. */
#define FIRST_STRIDE_BLOCKS 128

/* Changes may come faster than tables are read, so a draw cannot outwait them. */
#define MAX_PASSES 3

/* Scanners lock this part of the trigger, which nothing else does. */
#define SCAN_LOCK_PART 1

/* The reading of one tag's followers */
typedef struct Reader
{
	const char *tag;
	bool		holds_tag;		/* a rollback would undo the tag's move too */
	List	   *followers;
	List	   *readings;
	IdSearch	search;			/* its result is that of one follower */

	int64		highest;
	bool		is_incomplete;
	bool		is_private;		/* others cannot rely on it */
} Reader;

static uint64
sum_of_fingerprints(const List *followers)
{
	uint64		sum = 0;
	ListCell   *cell;

	foreach(cell, followers)
		sum += ((const Follower *) lfirst(cell))->fingerprint;
	return sum;
}

static bool
is_complete(const Reading *reading)
{
	return reading != NULL && reading->next_block == InvalidBlockNumber;
}

/* The furthest that holds everywhere or in this context, or NULL */
static const Reading *
find_reading(const Reader *reader, const Follower *follower, uint64 context)
{
	const Reading *furthest = NULL;
	ListCell   *cell;

	foreach(cell, reader->readings)
	{
		const Reading *reading = lfirst(cell);

		if (reading->fingerprint == follower->fingerprint && (reading->context == 0 || reading->context == context) &&
			(furthest == NULL || reading->next_block > furthest->next_block))
			furthest = reading;
	}
	return furthest;
}

/* Might a rollback bring back rows that we do not count? */
static bool
is_private(const Reader *reader, Relation table)
{
	return reader->holds_tag || compat_has_new_file(table);
}

/* Where a reading holds that is not complete, or is private */
static uint64
context_of(const Reader *reader, Relation table)
{
	TransactionId transaction = is_private(reader, table) && !XactReadOnly ? GetTopTransactionId() : InvalidTransactionId;

	return (uint64) transaction << 32 | table->rd_rel->relfilenode;
}

static void
record(const Reader *reader, const Follower *follower, Relation table, BlockNumber next_block)
{
	Reading		reading = {.fingerprint = follower->fingerprint, .next_block = next_block, .highest = reader->search.highest};

	if (!is_complete(&reading) || is_private(reader, table))
		reading.context = context_of(reader, table);
	if (!reader->search.is_incomplete)
		reading_add(reader->tag, &reading);
}

/* One backend scans, from where the last one stopped, and the others wait for it. */
static void
scan_follower(Reader *reader, const Follower *follower, Relation table)
{
	const Reading *earlier;
	BlockNumber next = 0;

	LockDatabaseObject(TriggerRelationId, follower->trigger, SCAN_LOCK_PART, ExclusiveLock);
	reader->readings = readings_of_tag(reader->tag);
	if ((earlier = find_reading(reader, follower, context_of(reader, table))) != NULL)
	{
		reader->search.highest = earlier->highest;
		next = earlier->next_block;
	}

	for (BlockNumber first = next; next != InvalidBlockNumber && !reader->search.is_incomplete;)
	{
		next = scan_blocks(&reader->search, table, follower->column->attnum, next, FIRST_STRIDE_BLOCKS + (next - first) / 4);
		record(reader, follower, table, next);
	}
	UnlockDatabaseObject(TriggerRelationId, follower->trigger, SCAN_LOCK_PART, ExclusiveLock);
}

/* An outdated catalog could record no scan, so that waits for the update. */
static void
read_table(Reader *reader, const Follower *follower, Relation table, const Reading *recorded)
{
	reader->is_private |= is_private(reader, table);
	if (scan_if_cheap(&reader->search, table, follower->column->attnum))
	{
		if (recorded == NULL && !is_private(reader, table))
			record(reader, follower, table, InvalidBlockNumber);
	}
	else if (recorded != NULL)
		reader->search.highest = recorded->highest;
	else if (extension_is_updated())
		scan_follower(reader, follower, table);
	else
		reader->is_private = true;
}

static void
read_follower(Reader *reader, const Follower *follower)
{
	const Reading *recorded = find_reading(reader, follower, 0);
	Oid			relid = follower->column->relid;
	Relation	table;

	reader->search.highest = NO_HIGHEST_ID;
	reader->search.is_incomplete = false;

	if (recorded == NULL)
		LockRelationOid(relid, AccessShareLock);
	else if (!ConditionalLockRelationOid(relid, AccessShareLock))
	{
		reader->highest = Max(reader->highest, recorded->highest);
		return;
	}
	if ((table = try_relation_open(relid, NoLock)) != NULL)
	{
		read_table(reader, follower, table, recorded);
		relation_close(table, NoLock);
	}
	UnlockRelationOid(relid, AccessShareLock);

	reader->highest = Max(reader->highest, reader->search.highest);
	reader->is_incomplete |= reader->search.is_incomplete;
}

/* After a complete reading, each follower needs only its row that holds everywhere. */
static void
delete_outdated_readings(Reader *reader)
{
	List	   *outdated;
	ListCell   *cell;

	reader->readings = readings_of_tag(reader->tag);
	outdated = list_copy(reader->readings);
	foreach(cell, reader->followers)
		outdated = list_delete_ptr(outdated, unconstify(Reading *, find_reading(reader, lfirst(cell), 0)));
	readings_delete(outdated);
}

/* The followers can change while we wait for a table. */
static Reader
read_followers(const char *tag, List *followers, RowState row)
{
	Reader		reader = {.tag = tag, .holds_tag = row == ROW_HELD, .followers = followers, .highest = NO_HIGHEST_ID};
	ListCell   *cell;

	reader.search = (IdSearch) {.in_draw = true, .outlives_rollback = !reader.holds_tag};
	for (int pass = 1;; pass++)
	{
		uint64		changes = relation_changes;

		reader.readings = readings_of_tag(tag);
		foreach(cell, followers)
			read_follower(&reader, lfirst(cell));
		if (changes != relation_changes)
			reader.followers = tag_followers(tag);

		if (sum_of_fingerprints(reader.followers) == sum_of_fingerprints(followers))
			break;
		if ((reader.is_incomplete = pass == MAX_PASSES))
			break;
		followers = reader.followers;
	}
	search_end(&reader.search);

	if (!reader.is_incomplete && !reader.is_private)
		delete_outdated_readings(&reader);
	return reader;
}

/* False if the tag is missing.  A node has no row. */
static bool
inspect_tag(const char *tag, RowState *row)
{
	int64		max_id;

	*row = tags_are_known_local() ? alloc_inspect(tag, &max_id) : ROW_SHARED;
	return *row != ROW_MISSING;
}

static uint64
followers_of_buffer(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	uint64		sum = 0;

	if (buffer != NULL)
	{
		sum = buffer->followers;
		buffer_unlock(buffer);
	}
	return sum;
}

static void
set_followers_of_buffer(const char *tag, uint64 sum)
{
	TagBuffer  *buffer = buffer_find(tag);

	if (buffer != NULL)
	{
		buffer->followers = sum;
		buffer_unlock(buffer);
	}
}

static bool
any_is_blind(const List *followers)
{
	ListCell   *cell;

	foreach(cell, followers)
	{
		if (((const Follower *) lfirst(cell))->is_blind)
			return true;
	}
	return false;
}

/* While a trigger is blind, each statement reads in its stead, and acts as it would. */
static void
check_buffer(const char *tag)
{
	List	   *followers = tag_followers(tag);
	bool		is_checked = followers == NIL || sum_of_fingerprints(followers) == followers_of_buffer(tag);
	RowState	row;
	Reader		reader;

	if ((is_checked && !any_is_blind(followers)) || !inspect_tag(tag, &row))
		return;

	reader = read_followers(tag, followers, row);
	if (is_checked && reader.highest >= 0 && !tags_are_known_local())
		tag_pass_over(tag, reader.highest);
	else
		tag_skip_in_memory(tag, reader.highest);

	if (reader.is_incomplete || any_is_blind(reader.followers))
		followers_check_again();
	if (!reader.is_incomplete && !reader.is_private)
		set_followers_of_buffer(tag, sum_of_fingerprints(reader.followers));
}

/* A draw's memory may last for all the rows of its statement. */
static MemoryContext
enter_own_memory(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(CurrentMemoryContext, "leaf reading", ALLOCSET_DEFAULT_SIZES));
}

static void
before_draw(const char *tag)
{
	MemoryContext caller_context = enter_own_memory();

	check_buffer(tag);
	MemoryContextDelete(MemoryContextSwitchTo(caller_context));
}

static int64
lowest_free(const char *tag)
{
	MemoryContext caller_context = enter_own_memory();
	List	   *followers = tag_followers(tag);
	int64		highest = NO_HIGHEST_ID;
	RowState	row;

	if (followers != NIL && inspect_tag(tag, &row))
		highest = read_followers(tag, followers, row).highest;
	MemoryContextDelete(MemoryContextSwitchTo(caller_context));
	return id_past(highest);
}

/* For a trigger that cannot get the tag's row, or even its buffer, above an ID */
void
reading_forget(const char *tag, uint64 fingerprint, bool in_buffer_too)
{
	List	   *readings = readings_of_tag(tag);
	ListCell   *cell;

	foreach(cell, readings)
	{
		if (((const Reading *) lfirst(cell))->fingerprint != fingerprint)
			readings = foreach_delete_current(readings, cell);
	}
	readings_delete(readings);
	if (in_buffer_too && readings != NIL)
		set_followers_of_buffer(tag, 0);
}

void
follow_install_hook(void)
{
	draw_hooks = (DrawHooks) {followers_notice_changes, before_draw, lowest_free};
}
