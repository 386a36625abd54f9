/*-------------------------------------------------------------------------
 *
 * giveback.c
 *	  Returning unused IDs, at shutdown and when a tag is idle.
 *
 * This is the only code that lowers max_id unasked; see "Giving back" in
 * README.md.  Whatever is in doubt or in the way, we leave the gap.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "segment/segment.h"
#include "store/store.h"
#include "worker/private.h"

/* Limits to the time between two searches for idle tags */
#define MIN_IDLE_CHECK_MS 50
#define MAX_IDLE_CHECK_MS 60000

static bool
database_gives_back(Task *task)
{
	Oid			mark = extension_relid("leaf_served", true);

	if (cluster_has_allocator() || cluster_increment() != 1 || !OidIsValid(mark))
		return false;
	if (lock_or_report(mark, RowExclusiveLock, &task->reply.blocker))
		return !cluster_is_shared();
	task->reply.outcome = OUTCOME_BLOCKED;
	return false;
}

/* Has nobody drawn since the worker last saw the position move, long ago? */
static bool
is_idle(TagBuffer *buffer)
{
	return pg_atomic_read_u64(&buffer->next_pos) == buffer->seen.position &&
		steady_clock_ms() - buffer->seen.at_ms >= leaf_idle_timeout;
}

/*
 * Seal the buffer, if the row is the version that reserved its latest segment.
 * One whose commit was cut short joins the buffer under the lock that seals it,
 * so nobody can draw from it.
 */
static int64
seal_buffer(const char *tag, TransactionId version, int64 max_id)
{
	const Task *unpublished = round_find_unpublished(version);
	TagBuffer  *buffer = buffer_find(tag);
	int64		start = max_id;

	if (buffer == NULL)
		return start;
	if (unpublished != NULL && unpublished->generation == pg_atomic_read_u64(&buffer->generation))
		refill_buffer(unpublished, source_identity(&unpublished->request->source));
	if (TransactionIdIsValid(buffer->reserved_by) && buffer->reserved_by == version)
		start = buffer_seal(buffer, max_id);
	buffer_unlock(buffer);
	return start;
}

static void
write_give_back(Task *task)
{
	Table		table;
	int64		max_id;
	int64		start;

	if (!database_gives_back(task) || !task_lock_row(task, &table, true))
		return;

	max_id = alloc_read_row(table.row).max_id;
	start = seal_buffer(task->request->name, row_version(&table), max_id);
	if (start < max_id)
		alloc_set_max_id(&table, start);
	table_end(&table, NoLock);
}

/* Until now the run has counted as buffered. */
static void
conclude_give_back(Task *task)
{
	TagBuffer  *buffer;

	if ((buffer = buffer_find(task->request->name)) != NULL)
	{
		buffer->lowest_pending = NO_ID;
		buffer_unlock(buffer);
	}
}

/* See tag_lowest_unused(). */
static void
count_give_back(Task *task)
{
	pg_atomic_fetch_add_u64(&leaf_database->give_backs, 1);
}

/* If the commit is lost, so are the reservations after it, and the gap remains. */
const RequestHandler give_back_handler = {
	.write = write_give_back,
	.publish = count_give_back,
	.conclude = conclude_give_back,
	.may_be_lost = true,
};

/* A node that cannot store a floor must keep the one in the buffer. */
static void
write_expiry(Task *task)
{
	TagBuffer  *buffer = buffer_find(task->request->name);
	bool		may_give_back;

	if ((task->finished = buffer == NULL))
		return;
	task->finished = !is_idle(buffer);
	may_give_back = TransactionIdIsValid(buffer->reserved_by);
	buffer_unlock(buffer);

	task->finished = task->finished || !floor_outlasts_buffer(task->request->name);
	if (!task->finished && may_give_back)
		write_give_back(task);
}

static void
publish_expiry(Task *task)
{
	count_give_back(task);
	buffer_table_remove(task->request->name);
}

static const RequestHandler expire_handler = {
	.write = write_expiry,
	.publish = publish_expiry,
	.conclude = conclude_give_back,
	.may_be_lost = true,
};

static bool
may_go_back(TagBuffer *buffer)
{
	return TransactionIdIsValid(buffer->reserved_by) || buffer->lowest_pending != NO_ID;
}

void
give_back_tags(int limit)
{
	round_serve_all(&give_back_handler, list_truncate(buffer_table_tags(may_go_back), limit));
}

/* Draws leave no time stamp.  Only the worker writes "seen" under a shared lock. */
static bool
observe_idle(TagBuffer *buffer)
{
	uint64		position = pg_atomic_read_u64(&buffer->next_pos);

	if (position != buffer->seen.position)
		buffer->seen = (PositionMark) {position, steady_clock_ms()};
	return is_idle(buffer);
}

static bool
idle_check_is_due(void)
{
	int64		interval_ms = Min(Max(leaf_idle_timeout / 4, MIN_IDLE_CHECK_MS), MAX_IDLE_CHECK_MS);

	if (leaf_idle_timeout == 0 || pg_atomic_read_u64(&leaf_database->buffer_count) == 0 ||
		steady_clock_ms() - leaf_database->idle_checked_at < interval_ms)
		return false;
	leaf_database->idle_checked_at = steady_clock_ms();
	return true;
}

/* Do a round's worth of the work; false if there is none to do now. */
bool
expire_idle_tags(void)
{
	static MemoryContext list_context;
	static List *tags;
	static int	first;

	if (list_context == NULL)
		list_context = AllocSetContextCreate(TopMemoryContext, "leaf idle tags", ALLOCSET_DEFAULT_SIZES);

	if (first >= list_length(tags))
	{
		MemoryContext caller_context = MemoryContextSwitchTo(list_context);

		MemoryContextReset(list_context);
		tags = idle_check_is_due() ? buffer_table_tags(observe_idle) : NIL;
		first = 0;
		MemoryContextSwitchTo(caller_context);
	}
	if (tags == NIL)
		return false;

	round_serve_tags(&expire_handler, tags, first);
	first += MAX_ROUND_SIZE;
	return true;
}
