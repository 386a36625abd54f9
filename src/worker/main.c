/*-------------------------------------------------------------------------
 *
 * main.c
 *	  The background worker's main loop.
 *
 * A reservation must commit whatever becomes of the transaction that needs it,
 * so it takes a process of its own.  Each database has at most one, started on
 * demand.  A resident worker stays, to give buffers back at shutdown and to keep
 * its slot from parallel queries.  Any other leaves soon after the last
 * request.  Both make way for another database, and for commands
 * such as DROP DATABASE that need theirs to be empty.  A resident one that has
 * yielded its slot is started again by another, once there is a slot to spare.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "remote/remote.h"
#include "request/request.h"
#include "runtime/compat.h"
#include "runtime/runtime.h"
#include "worker/private.h"

/* How long to stay without a request */
#define LINGER_MS 250

/* How long to keep a slot that another database wants */
#define TIME_SLICE_MS 50

/* How often an idle worker looks whether it is in the way */
#define POLL_MS 200

#define SWEEP_INTERVAL_MS 1000

/* How many tags may give back while a command waits for us to leave */
#define HURRIED_GIVE_BACKS 2000

PGDLLEXPORT void leaf_worker_main(Datum database);

static const RequestHandler *const handlers[] = {
#define LEAF_REQUEST(kind, handler, table, purpose) &handler,
#include "request/kindlist.h"
#undef LEAF_REQUEST
};

static volatile sig_atomic_t terminated;
static bool is_installed;		/* as of the last clean_up() */

/*
 * The database's owner may have set any of these with ALTER DATABASE.  Some
 * would strike while we connect, so they are overridden before that.
 */
static void
override_settings(void)
{
	static const char *const overrides[][2] = {
		{"synchronous_commit", "on"},
		{"session_replication_role", "origin"},
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"search_path", ""},
		{"exit_on_error", "off"},
		{"transaction_timeout", "0"},
	};

	for (size_t i = 0; i < lengthof(overrides); i++)
	{
		if (GetConfigOption(overrides[i][0], true, false) != NULL)
			SetConfigOption(overrides[i][0], overrides[i][1], PGC_SUSET, PGC_S_OVERRIDE);
	}
}

static void
set_lock_timeout(int ms)
{
	SetConfigOption("lock_timeout", psprintf("%d", ms), PGC_SUSET, PGC_S_OVERRIDE);
}

static void
handle_sigterm(SIGNAL_ARGS)
{
	terminated = true;
	compat_die();
}

static void
start_up(Oid database)
{
	pqsignal(SIGTERM, handle_sigterm);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	override_settings();

	/*
	 * DROP DATABASE ... FORCE fails at a process that the owner may not
	 * signal, and it can find us as soon as we have connected.
	 */
	memcpy(&MyProc->roleId, MyBgworkerEntry->bgw_extra, sizeof(Oid));

	/*
	 * If the database or one of its catalogs is locked, give up before we are
	 * presumed dead.  Otherwise our successors would fill every slot.
	 */
	set_lock_timeout(STARTUP_TIMEOUT_MS / 2);
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	StartTransactionCommand();
	shmem_attach();
	MyProc->roleId = leaf_database->owner;
	CommitTransactionCommand();
	set_lock_timeout(0);

	/* A cancel would end the wait for the standby as if it had succeeded. */
	pqsignal(SIGINT, PG_SIG_IGN);
	lock_wait_init();
}

/*
 * We cannot tell a shutdown from pg_terminate_backend(), and need not.
 *
 * An exiting process takes no cancel and dies of any error.  But we need the one
 * to end waits for locks, lest a prepared transaction hold up the shutdown for
 * ever, and must survive the other for the sake of the remaining tags.  So for
 * the time being we act as a process that is not exiting.
 */
static void
give_back_at_exit(int code, Datum arg)
{
	if (!terminated)
		return;
	LWLockReleaseAll();
	lock_wait_end();
	AbortOutOfAnyTransaction();
	MemoryContextSwitchTo(TopMemoryContext);
	if (database_is_wanted())
		return;

	pqsignal(SIGTERM, PG_SIG_IGN);
	PG_exception_stack = NULL;
	proc_exit_inprogress = false;
	InterruptHoldoffCount = 0;

	store_unstored_floors();
	give_back_tags(INT_MAX);

	HOLD_INTERRUPTS();
	proc_exit_inprogress = true;
}

/* Catch up with the catalogs, which also keeps us from holding up invalidations. */
static void
clean_up(void)
{
	static int64 polled_at;
	int64		now = steady_clock_ms();

	if (now - polled_at < POLL_MS / 2)
		return;
	polled_at = now;

	store_unstored_floors();
	StartTransactionCommand();
	MyProc->roleId = shmem_database_owner();
	is_installed = OidIsValid(get_extension_oid("leaf", true));
	CommitTransactionCommand();

	/* Autovacuum learns of our dead rows from this. */
	pgstat_report_stat(false);
}

/* Nothing would bring a resident worker back in time for a shutdown, so it gives back now. */
static bool
vacate_database(int64 idle_ms)
{
	if (idle_ms < LINGER_MS || !database_is_wanted())
		return false;
	if (worker_may_stay(true))
		give_back_tags(HURRIED_GIVE_BACKS);
	worker_may_stay(false);
	return worker_detach(false);
}

/* Even a busy worker makes way for another database, once it has had its turn. */
static bool
yield_slot(int64 running_ms)
{
	return running_ms >= TIME_SLICE_MS && worker_slot_is_wanted() && worker_detach(true);
}

/* Sleep until there may be work; false if it is time to leave. */
static bool
wait_for_work(int64 idle_ms)
{
	clean_up();
	if (worker_slot_is_wanted())
		return false;

	if (idle_ms < LINGER_MS)
	{
		sleep_on_latch(LINGER_MS - idle_ms, LEAF_WAIT_IDLE);
		return true;
	}

	connection_close();
	if (!worker_may_stay(is_installed))
		return false;
	sleep_on_latch(POLL_MS, LEAF_WAIT_IDLE);
	return true;
}

static void
sweep_if_due(void)
{
	static int64 swept_at;
	MemoryContext context = CurrentMemoryContext;
	int64		now = steady_clock_ms();

	if (now - swept_at < SWEEP_INTERVAL_MS)
		return;
	swept_at = now;

	StartTransactionCommand();
	sweep_dropped_databases();
	CommitTransactionCommand();
	MemoryContextSwitchTo(context);
}

/* Chores get a turn between rounds, lest a busy database never see to them. */
static bool
do_chores(void)
{
	bool		has_more = failover_sweep();

	has_more |= expire_idle_tags();
	sweep_if_due();
	return has_more;
}

void
leaf_worker_main(Datum database)
{
	MemoryContext context = AllocSetContextCreate(TopMemoryContext, "leaf round", ALLOCSET_DEFAULT_SIZES);
	int64		started_at;
	int64		served_at;

	start_up(DatumGetObjectId(database));
	if (!worker_attach())
		return;
	before_shmem_exit(give_back_at_exit, 0);
	started_at = served_at = steady_clock_ms();

	for (;;)
	{
		bool		busy;

		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
		MemoryContextSwitchTo(context);
		MemoryContextReset(context);

		if ((busy = round_serve_queue(handlers)))
			served_at = steady_clock_ms();
		busy |= do_chores();

		if (vacate_database(steady_clock_ms() - served_at))
			return;
		if (busy ? yield_slot(steady_clock_ms() - started_at) :
			!wait_for_work(steady_clock_ms() - served_at) && worker_detach(false))
			return;
	}
}
