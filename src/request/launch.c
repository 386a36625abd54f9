/*-------------------------------------------------------------------------
 *
 * launch.c
 *	  Starting workers, and sharing the server's few slots among databases.
 *
 * A database that needs a worker joins a server-wide launch queue.  Whoever
 * needs a worker launches as many as there are slots for, in the order of
 * that queue and not just for itself, so that no database is unlucky forever.
 * Workers make room when they see that the queue is not empty.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "utils/wait_event.h"

#include "request/request.h"
#include "runtime/runtime.h"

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
launch_queue_head(void)
{
	LeafDatabase *first = NULL;

	foreach_database(database)
	{
		if (database->launch_queue_pos != 0 && (first == NULL || database->launch_queue_pos < first->launch_queue_pos))
			first = database;
	}
	return first;
}

static void
launch_queue_add(void)
{
	if (leaf_database->launch_queue_pos == 0)
		leaf_database->launch_queue_pos = ++leaf_shared->last_launch_queue_pos;
}

/* False if the slots run out first. */
static bool
launch_queued_workers(void)
{
	LeafDatabase *first;

	while ((first = launch_queue_head()) != NULL && register_worker(first))
	{
		first->launch_queue_pos = 0;
		first->launched_at = steady_clock_ms();
	}
	return first == NULL;
}

static void
wake_all_workers(void)
{
	foreach_database(database)
	{
		if (database->worker != NULL)
			SetLatch(&database->worker->procLatch);
	}
}

/* Wake this database's worker, or try to start one.  Never waits. */
void
worker_wakeup_or_launch(void)
{
	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_database->worker != NULL)
		SetLatch(&leaf_database->worker->procLatch);
	else if (leaf_database->launched_at == 0 ||
			 steady_clock_ms() - leaf_database->launched_at > STARTUP_TIMEOUT_MS)
	{
		launch_queue_add();
		if (!launch_queued_workers())
			wake_all_workers();
	}
	LWLockRelease(&leaf_shared->lock);
}

/* Whoever needs the database to be empty holds a lock on it while waiting. */
bool
database_is_wanted(void)
{
	LOCKTAG		tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&tag, RowExclusiveLock, true);
	return false;
}

/* For a request that may never come, nobody has to make room or wait. */
void
worker_launch_ahead(void)
{
	if (database_is_wanted())
		return;
	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_database->worker == NULL && leaf_database->launched_at == 0 && launch_queue_head() == NULL &&
		register_worker(leaf_database))
		leaf_database->launched_at = steady_clock_ms();
	LWLockRelease(&leaf_shared->lock);
}

WorkerState
worker_get_state(void)
{
	WorkerState state = WORKER_RUNNING;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	if (leaf_database->worker == NULL)
		state = leaf_database->launch_queue_pos != 0 ? WORKER_WITHOUT_SLOT : WORKER_STARTING;
	else if (leaf_database->worker->wait_event_info == WAIT_EVENT_SYNC_REP)
		state = WORKER_AWAITING_STANDBY;
	else if ((leaf_database->worker->wait_event_info & 0xFF000000) == PG_WAIT_LOCK)
		state = WORKER_AWAITING_LOCK;
	LWLockRelease(&leaf_shared->lock);
	return state;
}

static void
detach_at_exit(int code, Datum arg)
{
	LWLockReleaseAll();
	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_database->worker == MyProc)
	{
		leaf_database->worker = NULL;
		leaf_database->worker_is_resident = false;
	}
	LWLockRelease(&leaf_shared->lock);
}

/* Become the database's one worker; false if it has one. */
bool
worker_attach(void)
{
	bool		vacant;

	before_shmem_exit(detach_at_exit, 0);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	vacant = leaf_database->worker == NULL;
	if (vacant)
	{
		leaf_database->worker = MyProc;
		leaf_database->launched_at = 0;
		leaf_database->launch_queue_pos = 0;
	}
	LWLockRelease(&leaf_shared->lock);
	return vacant;
}

/* Is another database waiting for a slot, even now? */
bool
worker_slot_is_wanted(void)
{
	bool		wanted;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	wanted = !launch_queued_workers();
	LWLockRelease(&leaf_shared->lock);
	return wanted;
}

/* Bring back the resident workers that have yielded their slots, if they still have places. */
static void
recall_residents(int places)
{
	foreach_database(database)
	{
		if (!database->worker_is_resident || database->worker != NULL)
			continue;
		if (places-- <= 0 || !OidIsValid(database->oid))
			database->worker_is_resident = false;
		else if (database->launched_at == 0 && register_worker(database))
			database->launched_at = steady_clock_ms();
	}
}

static bool
has_buffers(LeafDatabase *database)
{
	return pg_atomic_read_u64(&database->buffer_count) > 0;
}

/*
 * Take or keep one of the places that leaf.resident_workers allows, or give it up.
 * A database with buffers to give back goes before one with none.
 */
bool
worker_may_stay(bool wants_to)
{
	int			places = leaf_resident_workers;
	bool		resident;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	foreach_database(database)
	{
		if (database != leaf_database && database->worker != NULL && database->worker_is_resident &&
			(has_buffers(database) || !has_buffers(leaf_database)))
			places--;
	}
	resident = leaf_database->worker_is_resident = wants_to && places > 0;
	recall_residents(places);
	LWLockRelease(&leaf_shared->lock);
	return resident;
}

/*
 * Stop being the database's worker, and say whether that happened.  If there
 * are requests, either stay or put the database at the end of the launch queue.
 */
bool
worker_detach(bool even_if_busy)
{
	bool		busy;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	busy = !queue_is_empty(leaf_database);
	if (!busy || even_if_busy)
		leaf_database->worker = NULL;
	if (busy && even_if_busy)
		launch_queue_add();
	LWLockRelease(&leaf_shared->lock);
	return !busy || even_if_busy;
}
