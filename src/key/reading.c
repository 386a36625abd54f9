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
#include "catalog/pg_am.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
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
	return reading->next_block == InvalidBlockNumber;
}

static bool
is_further(const Reading *a, const Reading *b)
{
	if (is_complete(a) || is_complete(b) || a->began_at == b->began_at)
		return a->next_block > b->next_block;
	return a->began_at > b->began_at;
}

/* Of the rows that hold everywhere or in this context, the furthest and the highest; or NULL */
static const Reading *
find_reading(const List *readings, uint64 fingerprint, uint64 context, const Reading **highest)
{
	const Reading *furthest = *highest = NULL;
	ListCell   *cell;

	foreach(cell, readings)
	{
		const Reading *reading = lfirst(cell);

		if (reading->fingerprint != fingerprint || (reading->context != 0 && reading->context != context))
			continue;
		if (furthest == NULL || is_further(reading, furthest))
			furthest = reading;
		if (*highest == NULL || reading->highest > (*highest)->highest)
			*highest = reading;
	}
	return furthest;
}

/* All that those rows say.  Without any, that is a scan which has yet to begin. */
static Reading
recorded_reading(const Reader *reader, const Follower *follower, uint64 context)
{
	const Reading *highest;
	const Reading *furthest = find_reading(reader->readings, follower->fingerprint, context, &highest);
	Reading		reading = furthest != NULL ? *furthest : (Reading) {.fingerprint = follower->fingerprint};

	reading.highest = highest != NULL ? highest->highest : NO_HIGHEST_ID;
	return reading;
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
record(const Reader *reader, Relation table, Reading *reading)
{
	reading->highest = reader->search.highest;
	reading->context = is_complete(reading) && !is_private(reader, table) ? 0 : context_of(reader, table);
	if (!reader->search.is_incomplete && !reader->search.has_passed_over)
		reading_add(reader->tag, reading);
}

/* Read those of the next blocks that earlier passes have not seen as they are. */
static void
scan_changed_blocks(Reader *reader, Relation table, AttrNumber attnum, Reading *scan, BlockNumber count, bool was_interrupted)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	BlockNumber size = RelationGetNumberOfBlocks(table);
	BlockNumber end = (BlockNumber) Min((uint64) scan->next_block + count, size);
	BlockNumber first_unread = scan->next_block;

	for (BlockNumber block = first_unread; block <= end; block++)
	{
		if (block < end)
		{
			XLogRecPtr	changed_at = block_changed_at(table, block, strategy);

			CHECK_FOR_INTERRUPTS();
			scan->must_repeat |= was_interrupted && changed_at > scan->began_at;
			if (changed_at >= scan->read_up_to)
				continue;
		}
		if (first_unread < block)
			scan_blocks(&reader->search, table, attnum, first_unread, block - first_unread);
		first_unread = block + 1;
	}
	FreeAccessStrategy(strategy);
	scan->next_block = end < size ? end : InvalidBlockNumber;
}

/*
 * Go on with a scan.  An update can move a row to a block that it has passed.  Our
 * snapshot keeps the old version for us, but nothing did while the scan was
 * interrupted.  So if it has been, and meets a block that has changed since it
 * began, another pass reads all such blocks.  An unlogged table cannot tell which
 * they are, and starts over.
 */
static void
continue_scan(Reader *reader, Relation table, AttrNumber attnum, Reading *scan)
{
	bool		is_resumable = RelationNeedsWAL(table) && table->rd_rel->relam == HEAP_TABLE_AM_OID;
	bool		was_interrupted = scan->next_block > 0;

	if (!was_interrupted)
		scan->began_at = GetXLogInsertRecPtr();

	for (BlockNumber done = 0; !is_complete(scan) && !reader->search.is_incomplete;)
	{
		BlockNumber stride = FIRST_STRIDE_BLOCKS + done / 4;

		if (is_resumable)
			scan_changed_blocks(reader, table, attnum, scan, stride, was_interrupted);
		else
			scan->next_block = scan_blocks(&reader->search, table, attnum, 0, MaxBlockNumber);
		done += stride;

		if (is_complete(scan) && scan->must_repeat)
		{
			*scan = (Reading) {.fingerprint = scan->fingerprint, .began_at = GetXLogInsertRecPtr(), .read_up_to = scan->began_at};
			was_interrupted = false;
			done = 0;
		}
		record(reader, table, scan);
	}
}

/* One backend scans, from where the last one stopped, and the others wait for it. */
static void
scan_follower(Reader *reader, const Follower *follower, Relation table)
{
	Reading		scan;

	LockDatabaseObject(TriggerRelationId, follower->trigger, SCAN_LOCK_PART, ExclusiveLock);
	reader->readings = readings_of_tag(reader->tag);
	scan = recorded_reading(reader, follower, context_of(reader, table));
	reader->search.highest = scan.highest;
	continue_scan(reader, table, follower->column->attnum, &scan);
	UnlockDatabaseObject(TriggerRelationId, follower->trigger, SCAN_LOCK_PART, ExclusiveLock);
}

/* An outdated catalog could record no scan, so that waits for the update. */
static void
read_table(Reader *reader, const Follower *follower, Relation table, const Reading *recorded)
{
	reader->is_private |= is_private(reader, table);
	if (scan_if_cheap(&reader->search, table, follower->column->attnum))
	{
		if (!is_complete(recorded) && !is_private(reader, table))
			record(reader, table, &(Reading) {.fingerprint = follower->fingerprint, .next_block = InvalidBlockNumber});
	}
	else if (is_complete(recorded))
		reader->search.highest = recorded->highest;
	else if (extension_is_updated())
		scan_follower(reader, follower, table);
	else
		reader->is_private = true;
}

static void
read_follower(Reader *reader, const Follower *follower)
{
	Reading		recorded = recorded_reading(reader, follower, 0);
	Oid			relid = follower->column->relid;
	Relation	table;

	reader->search.highest = NO_HIGHEST_ID;
	reader->search.is_incomplete = reader->search.has_passed_over = false;

	if (!is_complete(&recorded))
		LockRelationOid(relid, AccessShareLock);
	else if (!ConditionalLockRelationOid(relid, AccessShareLock))
	{
		reader->highest = Max(reader->highest, recorded.highest);
		return;
	}
	if ((table = try_relation_open(relid, NoLock)) != NULL)
	{
		read_table(reader, follower, table, &recorded);
		relation_close(table, NoLock);
	}
	UnlockRelationOid(relid, AccessShareLock);

	reader->highest = Max(reader->highest, reader->search.highest);
	reader->is_incomplete |= reader->search.is_incomplete || reader->search.has_passed_over;
}

/* These rows, less the one or two that stand for a follower */
static List *
without_current(List *readings, uint64 fingerprint)
{
	const Reading *highest;
	const Reading *furthest = find_reading(readings, fingerprint, 0, &highest);

	return list_delete_ptr(list_delete_ptr(readings, unconstify(Reading *, furthest)), unconstify(Reading *, highest));
}

static void
delete_outdated_readings(const Reader *reader)
{
	List	   *readings = readings_of_tag(reader->tag);
	ListCell   *cell;

	foreach(cell, reader->followers)
		readings = without_current(readings, ((const Follower *) lfirst(cell))->fingerprint);
	readings_delete(readings);
}

/* A trigger has yet to judge the uncommitted rows that it may refuse.  A node goes by its floor. */
static int64
limit_of_uncommitted(const char *tag, const List *followers)
{
	int64		limit = stray_ids_from(columns_of_followers(followers));
	int64		max_id;

	alloc_inspect(tag, &max_id);
	return max_id < limit && floor_read(tag) < limit && extension_is_updated() ? limit : 0;
}

/* The followers can change while we wait for a table. */
static Reader
read_followers(const char *tag, List *followers, RowState row)
{
	Reader		reader = {.tag = tag, .holds_tag = row == ROW_HELD, .followers = followers, .highest = NO_HIGHEST_ID};
	ListCell   *cell;

	reader.search = (IdSearch) {.in_draw = true, .outlives_rollback = !reader.holds_tag};
	reader.search.uncommitted_below = limit_of_uncommitted(tag, followers);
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

/* Pass over the highest ID that blind followers hold below the end of a buffered segment. */
static void
pass_over_below(const char *tag, const List *followers, int64 end)
{
	IdSearch	search = {.in_draw = true, .outlives_rollback = true, .below = end, .highest = NO_HIGHEST_ID};
	ListCell   *cell;

	foreach(cell, followers)
	{
		const Follower *follower = lfirst(cell);
		Relation	table;

		if (end > 0 && follower->is_blind && (table = try_relation_open(follower->column->relid, AccessShareLock)) != NULL)
		{
			scan_if_cheap(&search, table, follower->column->attnum);
			relation_close(table, AccessShareLock);
		}
	}
	search_end(&search);
	if (search.highest >= 0)
		tag_pass_over(tag, search.highest);
}

/* On a node, the highest ID may be a peer's, with others inside our own segments. */
static void
pass_over_stored(const char *tag, const Reader *reader)
{
	TagBuffer  *buffer;
	int64		ends[2];

	tag_pass_over(tag, reader->highest);
	buffer = buffer_enter(tag);
	ends[0] = buffer->current.end;
	ends[1] = buffer->next.end;
	buffer_unlock(buffer);

	for (int i = 0; i < (int) lengthof(ends); i++)
		pass_over_below(tag, reader->followers, ends[i]);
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
		pass_over_stored(tag, &reader);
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
	int64		lowest = 0;
	RowState	row;

	if (followers != NIL)
		lowest = inspect_tag(tag, &row) ? id_past(read_followers(tag, followers, row).highest) : -1;
	MemoryContextDelete(MemoryContextSwitchTo(caller_context));
	return lowest;
}

/*
 * For a trigger that cannot get the tag's row above an ID, or if it may not raise
 * the tag, not even its buffer.  The row that we add raises the follower's reading,
 * and is none itself.
 */
void
reading_raise(const char *tag, uint64 fingerprint, int64 id, bool is_in_buffer)
{
	List	   *readings = readings_of_tag(tag);
	const Reading *highest;

	find_reading(readings, fingerprint, 0, &highest);
	if (highest == NULL || highest->highest < id)
	{
		reading_add(tag, &(Reading) {.fingerprint = fingerprint, .highest = id});
		if (highest != NULL && !is_complete(highest))
			readings_delete(list_make1(unconstify(Reading *, highest)));
	}
	if (!is_in_buffer)
		set_followers_of_buffer(tag, 0);
}

void
follow_install_hook(void)
{
	draw_hooks = (DrawHooks) {followers_notice_changes, before_draw, lowest_free};
}
