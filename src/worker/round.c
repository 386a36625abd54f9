/*-------------------------------------------------------------------------
 *
 * round.c
 *	  How the worker serves requests: several at a time, in steps.
 *
 * Segments and leases come from this database's tables or from an allocator.
 * Either way the order is the same, and it is what makes IDs unique: reserve,
 * make the reservation durable, and only then let anyone use it.  Dying between
 * two of these steps leaves a gap.
 *
 * A round takes each step for all the requests that are waiting, so they share
 * one commit.  Each writes in a subtransaction, so one that fails fails alone.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "cluster/cluster.h"
#include "remote/remote.h"
#include "worker/private.h"

typedef struct Round
{
	Task	   *tasks[MAX_ROUND_SIZE];
	int			count;
} Round;

/* It has committed here, but perhaps not on the standby, and we are exiting. */
static const Round *cut_short;

static void
capture_error(Reply *reply, MemoryContext context)
{
	const ErrorData *error;

	MemoryContextSwitchTo(context);
	error = CopyErrorData();
	FlushErrorState();
	LWLockReleaseAll();

	reply->outcome = OUTCOME_FAILED;
	reply->sqlerrcode = error->sqlerrcode;
	reply_set_text(reply->message, error->message);
	reply_set_text(reply->detail, error->detail);
	reply_set_text(reply->hint, error->hint);

	/* See lock_wait.c */
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED || error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED)
	{
		reply->sqlerrcode = ERRCODE_LEAF_UNAVAILABLE;
		reply_set_text(reply->message, "another transaction holds a lock that the background worker needs");
	}
}

static void
run_step(Task *task, TaskStep step)
{
	MemoryContext context = CurrentMemoryContext;

	if (step == NULL || !task_is_running(task))
		return;

	PG_TRY();
	{
		step(task);
	}
	PG_CATCH();
	{
		capture_error(&task->reply, context);
	}
	PG_END_TRY();
}

static void
run_in_subtransaction(Task *task, TaskStep step, bool contended)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	lock_wait_begin(contended);
	run_step(task, step);
	lock_wait_end();

	if (task->reply.outcome == OUTCOME_DONE)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
}

static void
queue_for_row(Task *task)
{
	Table		table;

	if (alloc_begin(&table, RowExclusiveLock, &task->reply.blocker))
	{
		row_lock(&table, task->request->name, NULL);
		table_end(&table, NoLock);
	}
}

static TaskStep
write_step_of(const Task *task)
{
	if (!task_is_running(task))
		return NULL;
	return task->request->allocator != NULL ? task->handler->record : task->handler->write;
}

/* A join or a leave may have overtaken the request.  The worker's own chores have no source. */
static void
check_source(Task *task)
{
	if (task->queued.serial != 0 && !mark_admits(task->request->source.mark_changes))
		task->reply.outcome = OUTCOME_AGAIN;
}

/* A node's floors, which are only a safety net, do not wait for its standby. */
static int
durability_of(const Task *task)
{
	if (task->handler->may_be_lost)
		return SYNCHRONOUS_COMMIT_OFF;
	return task->request->allocator != NULL ? SYNCHRONOUS_COMMIT_LOCAL_FLUSH : SYNCHRONOUS_COMMIT_ON;
}

/* If the wait for the standby is cut short it returns as usual, and only the pending termination tells. */
static void
commit(const Round *round, int durability)
{
	if (synchronous_commit != durability)
		SetConfigOption("synchronous_commit",
						durability == SYNCHRONOUS_COMMIT_OFF ? "off" : durability == SYNCHRONOUS_COMMIT_ON ? "on" : "local",
						PGC_SUSET, PGC_S_OVERRIDE);
	CommitTransactionCommand();
	if (ProcDiePending)
	{
		cut_short = round;
		proc_exit(1);
	}
}

/* The task that wrote a version of a row, if its segment will never be published. */
const Task *
round_find_unpublished(TransactionId version)
{
	for (int i = 0; cut_short != NULL && i < cut_short->count; i++)
	{
		if (task_is_running(cut_short->tasks[i]) && cut_short->tasks[i]->reserved_by == version)
			return cut_short->tasks[i];
	}
	return NULL;
}

static void
write_and_commit(const Round *round)
{
	MemoryContext context = CurrentMemoryContext;
	int			durability = SYNCHRONOUS_COMMIT_OFF;

	StartTransactionCommand();
	MemoryContextSwitchTo(context);
	for (int i = 0; i < round->count; i++)
	{
		Task	   *task = round->tasks[i];
		TaskStep	step = write_step_of(task);

		if (step != NULL)
			run_in_subtransaction(task, check_source, false);
		if (step == NULL || !task_is_running(task))
			continue;

		/* However that ends, the step finds the row ours, or who holds it. */
		if (TransactionIdIsValid(task->request->contended_by))
		{
			run_in_subtransaction(task, queue_for_row, true);
			task->reply.outcome = OUTCOME_DONE;
		}
		run_in_subtransaction(task, step, false);
		durability = Max(durability, durability_of(task));
	}
	commit(round, durability);
	MemoryContextSwitchTo(context);
}

static void
write_all(const Round *round)
{
	MemoryContext context = CurrentMemoryContext;
	bool		needed = false;

	for (int i = 0; i < round->count; i++)
		needed |= write_step_of(round->tasks[i]) != NULL;
	if (!needed)
		return;

	PG_TRY();
	{
		write_and_commit(round);
	}
	PG_CATCH();
	{
		Reply	   *failure = MemoryContextAllocZero(context, sizeof(Reply));

		capture_error(failure, context);
		AbortOutOfAnyTransaction();
		MemoryContextSwitchTo(context);
		for (int i = 0; i < round->count; i++)
		{
			if (task_is_running(round->tasks[i]))
				round->tasks[i]->reply = *failure;
		}
	}
	PG_END_TRY();
}

/* If the allocator turns out to be this database, the asker must start over. */
static void
connect_to_allocator(Task *task)
{
	if (!allocator_connect(task->request->allocator, task->request->source.allocator_id))
		task->reply.outcome = OUTCOME_AGAIN;
}

/* Spare round trips.  Whatever fails here is asked for again, alone. */
static void
fetch_ranges_together(const Round *round)
{
	MemoryContext context = CurrentMemoryContext;
	RemoteRange ranges[MAX_ROUND_SIZE];

	PG_TRY();
	{
		int			wanted = 0;

		for (int i = 0; i < round->count; i++)
		{
			Task	   *task = round->tasks[i];

			if (!task_is_running(task) || task->handler->prepare_range == NULL)
				continue;
			task->handler->prepare_range(task);
			ranges[wanted++] = (RemoteRange) {task->request->name, &task->ask, &task->reply.reservation};
		}
		if (wanted > 1)
			allocator_reserve_together(ranges, wanted);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		FlushErrorState();
		LWLockReleaseAll();
	}
	PG_END_TRY();
}

/* We check again: once the allocator is known, what another connection string has brought may do. */
static void
call_allocator(Round *round)
{
	for (int i = 0; i < round->count; i++)
	{
		run_step(round->tasks[i], connect_to_allocator);
		run_step(round->tasks[i], round->tasks[i]->handler->check);
	}

	fetch_ranges_together(round);
	for (int i = 0; i < round->count; i++)
	{
		Task	   *task = round->tasks[i];

		if (task->reply.reservation.cache == 0 || task->reply.reservation.range.start < task->ask.at_least)
		{
			run_step(task, connect_to_allocator);
			run_step(task, task->handler->call_allocator);
		}
	}
}

/* A contended request stays queued while its asker waits for the right transaction. */
static void
answer(Task *task)
{
	const Request *request = task->request;
	const Reply *reply = &task->reply;

	if (reply->outcome == OUTCOME_FAILED && request->in_background)
		ereport(LOG, errmsg("leaf worker could not prepare for \"%s\": %s", request->name, reply->message));
	if (task->handler->conclude != NULL)
		task->handler->conclude(task);

	if (task->queued.serial != 0 &&
		!(reply->outcome == OUTCOME_BLOCKED && TransactionIdIsValid(request->contended_by) &&
		  reply->blocker.xid == request->contended_by))
		queue_answer(&task->queued, reply);
}

static void
run_round(Round *round)
{
	if (round->count == 0)
		return;

	pgstat_report_activity(STATE_RUNNING, round->tasks[0]->request->name);
	if (round->tasks[0]->request->allocator != NULL)
		call_allocator(round);
	write_all(round);
	for (int i = 0; i < round->count; i++)
		run_step(round->tasks[i], round->tasks[i]->handler->publish);
	for (int i = 0; i < round->count; i++)
		answer(round->tasks[i]);
	pgstat_report_activity(STATE_IDLE, NULL);
}

static Task *
make_task(const QueuedRequest *queued, const RequestHandler *handler)
{
	Task	   *task = palloc0(sizeof(Task));

	task->queued = *queued;
	task->request = &task->queued.request;
	task->handler = handler;
	task->reply.outcome = OUTCOME_DONE;
	return task;
}

/* A round has one allocator or none, and as a rule one request for each tag. */
static bool
fits_round(const Round *round, const Request *request, const RequestHandler *handler)
{
	for (int i = 0; i < round->count; i++)
	{
		const Request *other = round->tasks[i]->request;

		if ((other->allocator == NULL) != (request->allocator == NULL) ||
			(other->allocator != NULL && strcmp(other->allocator, request->allocator) != 0))
			return false;
		if (!handler->shares_round && !round->tasks[i]->handler->shares_round &&
			strcmp(other->name, request->name) == 0)
			return false;
	}
	return true;
}

/* Serve the first requests in the queue; false if there are none. */
bool
round_serve_queue(const RequestHandler *const handlers[])
{
	static bool contended_is_due;
	QueuedRequest *queued = palloc(MAX_ROUND_SIZE * sizeof(QueuedRequest));
	Round		round = {.count = 0};
	int			count = contended_is_due ? queue_peek_contended(queued) : 0;

	contended_is_due = count == 0;
	if (count == 0 && (count = queue_peek(queued, MAX_ROUND_SIZE)) == 0)
		count = queue_peek_contended(queued);

	for (int i = 0; i < count; i++)
	{
		const RequestHandler *handler = handlers[queued[i].request.kind];
		Task	   *task;

		if (!fits_round(&round, &queued[i].request, handler))
			continue;
		task = make_task(&queued[i], handler);
		run_step(task, task->handler->check);
		if (task_is_running(task))
			round.tasks[round.count++] = task;
		else
			answer(task);
	}
	run_round(&round);
	return count > 0;
}

/* Do the worker's own chores for some of a list of tags, and say whether all went well. */
bool
round_serve_tags(const RequestHandler *handler, const List *tags, int first)
{
	Round		round = {.count = 0};
	bool		succeeded = true;

	for (int i = first; i < list_length(tags) && round.count < MAX_ROUND_SIZE; i++)
	{
		QueuedRequest chore = {.request = {.name = list_nth(tags, i), .in_background = true}};

		round.tasks[round.count++] = make_task(&chore, handler);
	}
	run_round(&round);

	for (int i = 0; i < round.count; i++)
		succeeded &= round.tasks[i]->reply.outcome == OUTCOME_DONE;
	return succeeded;
}

void
round_serve_all(const RequestHandler *handler, const List *tags)
{
	MemoryContext caller_context = CurrentMemoryContext;
	MemoryContext context = AllocSetContextCreate(caller_context, "leaf chores", ALLOCSET_DEFAULT_SIZES);

	for (int first = 0; first < list_length(tags); first += MAX_ROUND_SIZE)
	{
		MemoryContextSwitchTo(context);
		round_serve_tags(handler, tags, first);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(context);
}
