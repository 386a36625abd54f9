/*-------------------------------------------------------------------------
 *
 * launch.c
 *	  Starting workers, and sharing the server's few slots among databases.
 *
 * A database that needs a worker takes a turn in a server-wide line.  Whoever
 * summons a worker launches as many as there are slots for, in the order of
 * that line and not just for itself, so that no database is unlucky forever.
 * Workers make room when they see that the line is not empty.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "request/launch.h"
#include "request/queue.h"
#include "runtime/clock.h"

static bool
register_worker(const LeafDatabase *database)
{
	BackgroundWorker worker = {
		.bgw_name = "leaf worker",
		.bgw_type = "leaf worker",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "$libdir/leaf",
		.bgw_function_name = "leaf_worker_main",
		.bgw_main_arg = ObjectIdGetDatum(database->oid),
	};

	memcpy(worker.bgw_extra, &database->owner, sizeof(Oid));
	return RegisterDynamicBackgroundWorker(&worker, NULL);
}

static LeafDatabase *
first_in_line(void)
{
	LeafDatabase *first = NULL;

	foreach_database(database)
	{
		if (database->slot_turn != 0 && (first == NULL || database->slot_turn < first->slot_turn))
			first = database;
	}
	return first;
}

static void
join_line(void)
{
	if (leaf_database->slot_turn == 0)
		leaf_database->slot_turn = ++leaf_shared->last_slot_turn;
}

static void
launch_line(void)
{
	LeafDatabase *first;

	while ((first = first_in_line()) != NULL && register_worker(first))
	{
		first->slot_turn = 0;
		first->launched_at = steady_clock_ms();
	}

	/* If the slots ran out, idle workers should know. */
	foreach_database(database)
	{
		if (first != NULL && database->worker != NULL)
			SetLatch(&database->worker->procLatch);
	}
}

/* Wake this database's worker, or try to start one.  Never waits. */
void
launch_summon(void)
{
	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_database->worker != NULL)
		SetLatch(&leaf_database->worker->procLatch);
	else if (leaf_database->launched_at == 0 ||
			 steady_clock_ms() - leaf_database->launched_at > STARTUP_TIMEOUT_MS)
	{
		join_line();
		launch_line();
	}
	LWLockRelease(&leaf_shared->lock);
}

WorkerState
launch_worker_state(void)
{
	WorkerState state = WORKER_RUNNING;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	if (leaf_database->worker == NULL)
		state = leaf_database->slot_turn != 0 ? WORKER_WITHOUT_SLOT : WORKER_STARTING;
	else if (leaf_database->worker->wait_event_info == WAIT_EVENT_SYNC_REP)
		state = WORKER_AWAITING_STANDBY;
	LWLockRelease(&leaf_shared->lock);
	return state;
}

static void
vacate_at_exit(int code, Datum arg)
{
	LWLockReleaseAll();
	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_database->worker == MyProc)
		leaf_database->worker = NULL;
	LWLockRelease(&leaf_shared->lock);
}

/* Become the database's one worker; false if it has one. */
bool
launch_take_office(void)
{
	bool		vacant;

	before_shmem_exit(vacate_at_exit, 0);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	vacant = leaf_database->worker == NULL;
	if (vacant)
	{
		leaf_database->worker = MyProc;
		leaf_database->launched_at = 0;
		leaf_database->slot_turn = 0;
	}
	LWLockRelease(&leaf_shared->lock);
	return vacant;
}

bool
launch_slot_is_wanted(void)
{
	bool		wanted;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	wanted = first_in_line() != NULL;
	LWLockRelease(&leaf_shared->lock);
	return wanted;
}

/*
 * Stop being the database's worker, and say whether that happened.  If there
 * are requests, either stay or put the database at the end of the line.
 */
bool
launch_leave_office(bool even_if_busy)
{
	bool		busy;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	busy = !queue_is_empty(leaf_database);
	if (!busy || even_if_busy)
		leaf_database->worker = NULL;
	if (busy && even_if_busy)
		join_line();
	LWLockRelease(&leaf_shared->lock);
	return !busy || even_if_busy;
}
