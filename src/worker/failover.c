/*-------------------------------------------------------------------------
 *
 * failover.c
 *	  Taking every tag through its skip after a failover.
 *
 * A tag skips when its row is next locked; see cluster/timeline.c.  The worker
 * locks all the others in the background, a round at a time, since the timeline
 * cannot be settled before that.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/guc.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "worker/private.h"

/* How long to leave a locked row before the next pass */
#define RETRY_MS 1000

static bool sweeping;
static char last_tag[MAX_TAG_BYTES + 1];	/* of this pass so far */
static bool missed_some;
static int64 resume_at;

/* Only a database that reserves here sweeps: a node's rows are floors. */
void
failover_note_reservation(void)
{
	sweeping = !timeline_is_settled();
}

static void
write_skip(Task *task)
{
	Table		table;

	if (task_lock_row(task, &table, true))
		table_end(&table, NoLock);
}

/* Any later reservation's commit flushes this one. */
static const RequestHandler failover_skip_handler = {.write = write_skip, .may_be_lost = true};

static void
end_pass(void)
{
	if (missed_some)
		resume_at = steady_clock_ms() + RETRY_MS;
	else
		timeline_settle();
	sweeping = missed_some;
	missed_some = false;
	last_tag[0] = '\0';
}

/* The next tags that have yet to skip; there may be more even if these are none. */
static List *
next_tags(void)
{
	List	   *pending = NIL;
	List	   *tags;
	ListCell   *cell;
	Blocker		blocker;
	Table		table;

	if (!(sweeping = !timeline_is_settled()))
		return NIL;
	if (!alloc_begin(&table, AccessShareLock, &blocker))
	{
		resume_at = steady_clock_ms() + RETRY_MS;
		return NIL;
	}

	tags = lookup_tags_beside(&table, last_tag, ForwardScanDirection, MAX_ROUND_SIZE);
	foreach(cell, tags)
	{
		if (lookup_tag(&table, lfirst(cell)) && timeline_row_must_skip(row_xmin(&table)))
			pending = lappend(pending, lfirst(cell));
	}
	table_end(&table, AccessShareLock);

	if (tags == NIL)
		end_pass();
	else
		strlcpy(last_tag, llast(tags), sizeof(last_tag));
	return pending;
}

/* Do a little of the work; false if there is none to do now. */
bool
failover_sweep(void)
{
	MemoryContext context = CurrentMemoryContext;
	List	   *tags;

	if (!sweeping || steady_clock_ms() < resume_at)
		return false;

	StartTransactionCommand();
	MemoryContextSwitchTo(context);
	tags = next_tags();
	SetConfigOption("synchronous_commit", "off", PGC_SUSET, PGC_S_OVERRIDE);
	CommitTransactionCommand();
	MemoryContextSwitchTo(context);

	missed_some |= !round_serve_tags(&failover_skip_handler, tags, 0);
	return true;
}
