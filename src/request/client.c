/*-------------------------------------------------------------------------
 *
 * client.c
 *	  A backend's side of a request: asking, waiting, and asking again.
 *
 * The caller owns the loop, because between two attempts it may find that it no
 * longer needs the worker:
 *
 * 	request_begin(&request, timeout);
 * 	do
 * 	{
 * 		request_check_timeout(&request);
 * 		request_prepare(&request.request, ...);
 * 	} while (!request_attempt(&request));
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
#define WAKEUP_INTERVAL_MS 10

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
request_in_background(Request *request, uint64 expected_version)
{
	request->in_background = true;
	request->expected_version = expected_version;
	queue_submit(request);
	worker_wakeup_or_launch();
}

void
request_begin(RequestState *state, int timeout_ms)
{
	state->time_left_ms = timeout_ms > 0 ? timeout_ms : PG_INT64_MAX;
	state->backoff_ms = 1;
	state->expired = false;
	state->cause = NULL;
	state->hint = NULL;
}

static void
set_cause(RequestState *state, const char *cause, const char *hint)
{
	state->cause = cause;
	state->hint = hint;
}

/* Work out why no answer has come.  An earlier failure may be the best clue. */
static void
explain_timeout(RequestState *state)
{
	WorkerState worker = worker_get_state();

	if (worker == WORKER_WITHOUT_SLOT)
		set_cause(state, "no background worker slot is free", slot_hint);
	else if (worker == WORKER_AWAITING_STANDBY)
		set_cause(state, "the synchronous standby has not confirmed the reservation",
				  "Check the standbys in synchronous_standby_names.");
	else if (state->cause != NULL)
		return;
	else if (worker == WORKER_STARTING)
		set_cause(state, "the background worker has not started", NULL);
	else if (state->request.allocator != NULL)
		set_cause(state, "the allocator has not answered", NULL);
	else
		set_cause(state, "the background worker has not answered", NULL);
}

/* Sleep for at most this long, out of the request's time. */
static void
wait_with_timeout(RequestState *state, int64 ms)
{
	int64		began = steady_clock_ms();

	sleep_on_latch(Min(ms, state->time_left_ms), LEAF_WAIT_REFILL);
	state->time_left_ms -= steady_clock_ms() - began;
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
submit_and_wait(RequestState *state)
{
	dsa_pointer pointer;

	if (max_worker_processes == 0)
	{
		set_cause(state, "max_worker_processes is 0", slot_hint);
		state->expired = true;
		return false;
	}

	pointer = queue_submit(&state->request);
	PG_ENSURE_ERROR_CLEANUP(withdraw, PointerGetDatum(&pointer));
	{
		while (!state->expired && !queue_poll(pointer, &state->reply))
		{
			worker_wakeup_or_launch();
			if (state->time_left_ms > 0)
				wait_with_timeout(state, WAKEUP_INTERVAL_MS);
			else
				state->expired = true;
		}
	}
	PG_END_ENSURE_ERROR_CLEANUP(withdraw, PointerGetDatum(&pointer));
	queue_withdraw(pointer);

	if (state->expired)
		explain_timeout(state);
	return !state->expired;
}

/* Raise the worker's error here, unless it is worth asking again. */
static void
rethrow_reply_error(RequestState *state)
{
	const Reply *reply = &state->reply;

	if (reply->outcome == OUTCOME_BLOCKED)
		set_cause(state,
				  state->request.kind == REQUEST_SEGMENT || state->request.kind == REQUEST_RANGE ?
				  "another transaction holds or awaits a lock on leaf_alloc" :
				  "a transaction holds or awaits a lock on leaf_worker", NULL);
	else if (reply->outcome == OUTCOME_FAILED && reply->sqlerrcode == ERRCODE_LEAF_UNAVAILABLE)
		set_cause(state, pstrdup(reply->message), reply->hint[0] ? pstrdup(reply->hint) : NULL);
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
wait_before_retry(RequestState *state)
{
	if (state->reply.outcome == OUTCOME_BLOCKED)
		blocker_wait(&state->reply.blocker);

	wait_with_timeout(state, state->backoff_ms);
	state->backoff_ms = Min(state->backoff_ms * 2, MAX_BACKOFF_MS);
	state->expired = state->time_left_ms <= 0;
	if (state->expired && state->cause == NULL)
		explain_timeout(state);
}

/* Ask once.  On false, the time has come to ask again or to give up. */
bool
request_attempt(RequestState *state)
{
	if (!submit_and_wait(state))
		return false;
	if (state->reply.outcome == OUTCOME_DONE)
		return true;

	rethrow_reply_error(state);
	wait_before_retry(state);
	return false;
}

/*
 * Succeed at the first attempt or fail, never waiting for a lock.  Running out
 * of time has a code of its own, which tells a node to try another host.
 */
void
request_attempt_once(RequestState *state)
{
	if (submit_and_wait(state))
	{
		if (state->reply.outcome == OUTCOME_DONE)
			return;
		rethrow_reply_error(state);
	}
	ereport(ERROR,
			errcode(state->expired ? ERRCODE_CANNOT_CONNECT_NOW : ERRCODE_LEAF_UNAVAILABLE),
			errmsg_internal("%s", state->cause),
			state->hint ? errhint("%s", state->hint) : 0);
}

void
request_check_timeout(const RequestState *state)
{
	const Request *request = &state->request;

	if (state->expired)
		ereport(ERROR,
				errcode(ERRCODE_LEAF_UNAVAILABLE),
				request->kind == REQUEST_LOCATE ?
				errmsg("could not reach the allocator in time: %s", state->cause) :
				request->kind == REQUEST_LEASE ?
				errmsg("could not lease a worker ID in time: %s", state->cause) :
				errmsg("could not reserve IDs for tag \"%s\" in time: %s", request->name, state->cause),
				state->hint ? errhint("%s", state->hint) : 0);
}

/* Does leaf.allocator name a database other than this one? */
bool
tags_are_remote(int timeout_ms)
{
	RequestState state;

	if (!settings_have_allocator())
		return false;

	request_begin(&state, timeout_ms);
	do
	{
		request_check_timeout(&state);
		request_prepare(&state.request, REQUEST_LOCATE, "");
		if (state.request.allocator == NULL)
			return false;
	} while (!request_attempt(&state));
	return true;
}
