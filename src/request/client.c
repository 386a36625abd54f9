/*-------------------------------------------------------------------------
 *
 * client.c
 *	  A backend's side of a request: asking, waiting, and asking again.
 *
 * The caller owns the loop, because between two attempts it may find that it no
 * longer needs the worker:
 *
 * 	errand_begin(&errand, timeout);
 * 	do
 * 	{
 * 		errand_check_expiry(&errand);
 * 		request_prepare(&errand.request, ...);
 * 	} while (!errand_attempt(&errand));
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "request/client.h"
#include "request/launch.h"
#include "runtime/clock.h"
#include "runtime/wait.h"

/* How often a waiter makes sure that there is a worker */
#define SUMMON_INTERVAL_MS 10

/* Below the time for which an idle worker stays */
#define MAX_BACKOFF_MS 200

static const char *const slot_hint = "Increase max_worker_processes.";

/* Start a request on this connection's behalf. */
void
request_prepare(Request *request, RequestKind kind, const char *name)
{
	const Source *source = settings_source();

	shmem_attach();
	*request = (Request) {.kind = kind, .name = name, .source = *source};
	if (source->allocator_id != 0 &&
		source->allocator_id != pg_atomic_read_u64(&leaf_database->own_allocator_id))
		request->allocator = leaf_allocator;
}

/* Leave a request with the worker, without waiting for it. */
void
request_in_background(Request *request, uint64 premise)
{
	request->in_background = true;
	request->premise = premise;
	queue_submit(request);
	launch_summon();
}

void
errand_begin(Errand *errand, int timeout_ms)
{
	errand->time_left_ms = timeout_ms > 0 ? timeout_ms : PG_INT64_MAX;
	errand->backoff_ms = 1;
	errand->expired = false;
	errand->cause = NULL;
	errand->hint = NULL;
}

static void
set_cause(Errand *errand, const char *cause, const char *hint)
{
	errand->cause = cause;
	errand->hint = hint;
}

/* Work out why no answer has come.  An earlier failure may be the best clue. */
static void
explain_silence(Errand *errand)
{
	WorkerState state = launch_worker_state();

	if (state == WORKER_WITHOUT_SLOT)
		set_cause(errand, "no background worker slot is free", slot_hint);
	else if (state == WORKER_AWAITING_STANDBY)
		set_cause(errand, "the synchronous standby has not confirmed the reservation",
				  "Check the standbys in synchronous_standby_names.");
	else if (errand->cause != NULL)
		return;
	else if (state == WORKER_STARTING)
		set_cause(errand, "the background worker has not started", NULL);
	else if (errand->request.allocator != NULL)
		set_cause(errand, "the allocator has not answered", NULL);
	else
		set_cause(errand, "the background worker has not answered", NULL);
}

/* Sleep for at most this long, out of the errand's time. */
static void
spend_time(Errand *errand, int64 ms)
{
	int64		began = steady_clock_ms();

	sleep_on_latch(Min(ms, errand->time_left_ms), LEAF_WAIT_REFILL);
	errand->time_left_ms -= steady_clock_ms() - began;
}

static void
withdraw(int code, Datum pointer)
{
	/* The error may have struck while we held the queue's lock. */
	LWLockReleaseAll();
	queue_withdraw(*(const dsa_pointer *) DatumGetPointer(pointer));
}

/* Submit the request and wait for the reply; false if time runs out. */
static bool
exchange(Errand *errand)
{
	dsa_pointer pointer;

	if (max_worker_processes == 0)
	{
		set_cause(errand, "max_worker_processes is 0", slot_hint);
		errand->expired = true;
		return false;
	}

	pointer = queue_submit(&errand->request);
	PG_ENSURE_ERROR_CLEANUP(withdraw, PointerGetDatum(&pointer));
	{
		while (!errand->expired && !queue_poll(pointer, &errand->reply))
		{
			launch_summon();
			if (errand->time_left_ms > 0)
				spend_time(errand, SUMMON_INTERVAL_MS);
			else
				errand->expired = true;
		}
	}
	PG_END_ENSURE_ERROR_CLEANUP(withdraw, PointerGetDatum(&pointer));
	queue_withdraw(pointer);

	if (errand->expired)
		explain_silence(errand);
	return !errand->expired;
}

/* Raise the worker's error here, unless it is worth asking again. */
static void
digest_reply(Errand *errand)
{
	const Reply *reply = &errand->reply;

	if (reply->outcome == OUTCOME_BLOCKED)
		set_cause(errand,
				  errand->request.kind == REQUEST_SEGMENT || errand->request.kind == REQUEST_RANGE ?
				  "another transaction holds or awaits a lock on leaf_alloc" :
				  "a transaction holds or awaits a lock on leaf_worker", NULL);
	else if (reply->outcome == OUTCOME_FAILED && reply->sqlerrcode == ERRCODE_LEAF_UNAVAILABLE)
		set_cause(errand, pstrdup(reply->message), reply->hint[0] ? pstrdup(reply->hint) : NULL);
	else if (reply->outcome == OUTCOME_FAILED)
		ereport(ERROR,
				errcode(reply->sqlerrcode),
				errmsg_internal("%s", reply->message),
				reply->detail[0] ? errdetail_internal("%s", reply->detail) : 0,
				reply->hint[0] ? errhint("%s", reply->hint) : 0);
}

/*
 * A wait for a lock may be over at once: a backend that has read the table
 * jumps a queued exclusive lock that the worker cannot.  So we always pause as
 * well.
 */
static void
wait_before_retry(Errand *errand)
{
	if (errand->reply.outcome == OUTCOME_BLOCKED)
		blocker_wait(&errand->reply.blocker);

	spend_time(errand, errand->backoff_ms);
	errand->backoff_ms = Min(errand->backoff_ms * 2, MAX_BACKOFF_MS);
	errand->expired = errand->time_left_ms <= 0;
	if (errand->expired && errand->cause == NULL)
		explain_silence(errand);
}

/* Ask once.  On false, the time has come to ask again or to give up. */
bool
errand_attempt(Errand *errand)
{
	if (!exchange(errand))
		return false;
	if (errand->reply.outcome == OUTCOME_DONE)
		return true;

	digest_reply(errand);
	wait_before_retry(errand);
	return false;
}

/*
 * Succeed at the first attempt or fail, never waiting for a lock.  Running out
 * of time has a code of its own, which tells a node to try another host.
 */
void
errand_attempt_once(Errand *errand)
{
	if (exchange(errand))
	{
		if (errand->reply.outcome == OUTCOME_DONE)
			return;
		digest_reply(errand);
	}
	ereport(ERROR,
			errcode(errand->expired ? ERRCODE_CANNOT_CONNECT_NOW : ERRCODE_LEAF_UNAVAILABLE),
			errmsg_internal("%s", errand->cause),
			errand->hint ? errhint("%s", errand->hint) : 0);
}

void
errand_check_expiry(const Errand *errand)
{
	const Request *request = &errand->request;

	if (errand->expired)
		ereport(ERROR,
				errcode(ERRCODE_LEAF_UNAVAILABLE),
				request->kind == REQUEST_LOCATE ?
				errmsg("could not reach the allocator in time: %s", errand->cause) :
				request->kind == REQUEST_LEASE ?
				errmsg("could not lease a worker ID in time: %s", errand->cause) :
				errmsg("could not reserve IDs for tag \"%s\" in time: %s", request->name, errand->cause),
				errand->hint ? errhint("%s", errand->hint) : 0);
}

/* Does leaf.allocator name a database other than this one? */
bool
tags_are_remote(int timeout_ms)
{
	Errand		errand;

	if (!settings_have_allocator())
		return false;

	errand_begin(&errand, timeout_ms);
	do
	{
		errand_check_expiry(&errand);
		request_prepare(&errand.request, REQUEST_LOCATE, "");
		if (errand.request.allocator == NULL)
			return false;
	} while (!errand_attempt(&errand));
	return true;
}
