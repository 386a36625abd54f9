/*-------------------------------------------------------------------------
 *
 * main.c
 *	  The background worker's main loop.
 *
 * A reservation must commit whatever becomes of the transaction that needs it,
 * so it takes a process of its own.  Each database has at most one, started on
 * demand.  It leaves soon after the last request, since slots are few and DROP
 * DATABASE waits for it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "request/launch.h"
#include "runtime/clock.h"
#include "runtime/wait.h"
#include "worker/cleanup.h"
#include "worker/refill.h"

/* How long to stay without a request */
#define LINGER_MS 250

/* How long to keep a slot that another database wants */
#define TIME_SLICE_MS 50

#define SWEEP_INTERVAL_MS 1000

PGDLLEXPORT void leaf_worker_main(Datum database);

/*
 * The database's owner may have set any of these with ALTER DATABASE.  Some
 * would strike while we connect, so they are overridden before that.
 */
static void
override_settings(void)
{
	static const char *const overrides[][2] = {
		{"synchronous_commit", "on"},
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
start_up(Oid database)
{
	pqsignal(SIGTERM, die);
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
	pqsignal(SIGINT, SIG_IGN);
}

static void
capture_error(Reply *reply, MemoryContext context)
{
	const ErrorData *error;

	MemoryContextSwitchTo(context);
	error = CopyErrorData();
	FlushErrorState();
	LWLockReleaseAll();
	AbortCurrentTransaction();

	reply->outcome = OUTCOME_FAILED;
	reply->sqlerrcode = error->sqlerrcode;
	reply_set_text(reply->message, error->message);
	reply_set_text(reply->detail, error->detail);
	reply_set_text(reply->hint, error->hint);
}

/* Serve the first queued request; false if there is none. */
static bool
serve_next(MemoryContext context)
{
	Request		request;
	Reply	   *reply;
	uint64		serial;

	MemoryContextSwitchTo(context);
	MemoryContextReset(context);
	serial = queue_peek(&request);
	if (serial == 0)
		return false;

	pgstat_report_activity(STATE_RUNNING, request.name);
	reply = palloc0(sizeof(Reply));
	PG_TRY();
	{
		serve_request(&request, reply);
	}
	PG_CATCH();
	{
		capture_error(reply, context);
	}
	PG_END_TRY();

	serve_conclude(&request, reply);
	queue_answer(serial, reply);
	pgstat_report_activity(STATE_IDLE, NULL);
	return true;
}

static void
clean_up(void)
{
	static int64 due_at;

	if (steady_clock_ms() < due_at)
		return;
	due_at = steady_clock_ms() + SWEEP_INTERVAL_MS;

	StartTransactionCommand();
	sweep_dropped_databases();
	CommitTransactionCommand();

	/* Autovacuum learns of our dead rows from this. */
	pgstat_report_stat(false);
}

void
leaf_worker_main(Datum database)
{
	MemoryContext context = AllocSetContextCreate(TopMemoryContext, "leaf request", ALLOCSET_DEFAULT_SIZES);
	int64		started_at;
	int64		served_at;

	start_up(DatumGetObjectId(database));
	if (!worker_attach())
		return;
	started_at = served_at = steady_clock_ms();

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}

		if (serve_next(context))
		{
			served_at = steady_clock_ms();
			if (served_at - started_at >= TIME_SLICE_MS && worker_slot_is_wanted() &&
				worker_detach(true))
				return;
			continue;
		}

		clean_up();
		if (steady_clock_ms() - served_at < LINGER_MS && !worker_slot_is_wanted())
			sleep_on_latch(served_at + LINGER_MS - steady_clock_ms(), LEAF_WAIT_IDLE);
		else if (worker_detach(false))
			return;
	}
}
