/*-------------------------------------------------------------------------
 *
 * client.c
 *	  A backend's side of a request: asking, waiting, and asking again.
 *
 * Each attempt is prepared anew, since by then the allocator may have turned out
 * to be this very database, or the caller may no longer need the worker.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "runtime/runtime.h"

/* How often a waiter makes sure that there is a worker */
#define WAKEUP_INTERVAL_MS 10

/* Below the time for which an idle worker stays */
#define MAX_BACKOFF_MS 200

/* How long a node's request may wait for a contended row */
#define NODE_CONTENTION_MS 250

static const struct
{
	const char *table;
	const char *purpose;
}			kinds[] = {
#define LEAF_REQUEST(kind, handler, table, purpose) {table, purpose},
#include "request/kindlist.h"
#undef LEAF_REQUEST
};

static const char *const slot_hint = "Increase max_worker_processes.";

static bool
hands_out_ids(RequestKind kind)
{
	return kind == REQUEST_SEGMENT || kind == REQUEST_BLOCK || kind == REQUEST_CREATE ||
		kind == REQUEST_NODE_RANGE || kind == REQUEST_NODE_LEASE;
}

/*
 * Start a request on this connection's behalf.  A join may have been cut short
 * since the draw was checked.
 */
void
request_prepare(Request *request, RequestKind kind, const char *name)
{
	const Source *source = cluster_source();

	if (hands_out_ids(kind) && source->allocator_id == 0 && source->stripe.increment == 1)
		cluster_check_not_stray();
	*request = (Request) {.kind = kind, .name = name, .source = *source};
	if (allocator_identity(source->allocator_id) != IDENTITY_SELF)
		request->allocator = cluster_allocator();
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
	state->missing_ok = state->expired = false;
	state->last_blocker = state->contended_by = InvalidTransactionId;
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
		set_cause(state, NO_SLOT_MESSAGE, slot_hint);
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

static char *
describe_purpose(const Request *request)
{
	return psprintf(kinds[request->kind].purpose, request->name);
}

static void
lock_wait_context(void *request)
{
	if (geterrcode() == ERRCODE_LOCK_NOT_AVAILABLE || geterrcode() == ERRCODE_T_R_DEADLOCK_DETECTED)
		errcontext("while waiting to %s", describe_purpose(request));
}

/* Name the request in a lock timeout, until the caller pops the context. */
void
request_push_context(ErrorContextCallback *context, Request *request)
{
	*context = (ErrorContextCallback) {error_context_stack, lock_wait_context, request};
	error_context_stack = context;
}

static void
wait_for_blocker(RequestState *state, const Blocker *blocker)
{
	ErrorContextCallback context;

	request_push_context(&context, &state->request);
	blocker_wait(blocker);
	error_context_stack = context.previous;
}

static bool
workers_can_start(RequestState *state)
{
	if (!IsUnderPostmaster)
		set_cause(state, "single-user mode has no background workers",
				  "Draw in a transaction that has run LOCK leaf_alloc, and so reserves for itself.");
	else if (max_worker_processes == 0)
		set_cause(state, "max_worker_processes is 0", slot_hint);
	else
		return true;
	state->expired = true;
	return false;
}

static void
await_reply(RequestState *state, dsa_pointer pointer, bool wait_for_locks)
{
	Blocker		contender = {.xid = state->request.contended_by};
	bool		contended = wait_for_locks && TransactionIdIsValid(contender.xid);

	while (!state->expired && !queue_poll(pointer, &state->reply))
	{
		worker_wakeup_or_launch();

		/* Only a wait of ours lets the deadlock detector see the whole cycle. */
		if (contended)
			wait_for_blocker(state, &contender);

		if (contended && worker_get_state() == WORKER_AWAITING_LOCK)
			sleep_on_latch(WAKEUP_INTERVAL_MS, LEAF_WAIT_REFILL);
		else if (state->time_left_ms > 0)
			wait_with_timeout(state, WAKEUP_INTERVAL_MS);
		else
			state->expired = true;
	}
	if (state->expired)
		explain_timeout(state);
}

/* The list ends with an invalid pointer. */
static void
withdraw_all(int code, Datum list)
{
	/* An error may have struck while we held the queue's lock. */
	LWLockReleaseAll();
	for (const dsa_pointer *pointer = (const dsa_pointer *) DatumGetPointer(list); DsaPointerIsValid(*pointer); pointer++)
		queue_withdraw(*pointer);
}

/* Submit requests together, and wait for each reply or its expiry. */
static void
submit_and_wait(RequestState *states, int count, bool wait_for_locks)
{
	dsa_pointer *pointers = palloc0((count + 1) * sizeof(dsa_pointer));

	PG_ENSURE_ERROR_CLEANUP(withdraw_all, PointerGetDatum(pointers));
	{
		for (int i = 0; i < count && workers_can_start(&states[i]); i++)
			pointers[i] = queue_submit(&states[i].request);
		for (int i = 0; i < count && DsaPointerIsValid(pointers[i]); i++)
		{
			states[i].time_left_ms = states[Max(i - 1, 0)].time_left_ms;
			await_reply(&states[i], pointers[i], wait_for_locks);
		}
	}
	PG_END_ENSURE_ERROR_CLEANUP(withdraw_all, PointerGetDatum(pointers));
	withdraw_all(0, PointerGetDatum(pointers));
	pfree(pointers);
}

/* Raise the worker's error here, unless it is worth asking again. */
static void
rethrow_reply_error(RequestState *state)
{
	const Reply *reply = &state->reply;

	if (reply->outcome == OUTCOME_BLOCKED)
		set_cause(state, psprintf("another transaction holds or awaits a lock on %s", kinds[state->request.kind].table), NULL);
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
		wait_for_blocker(state, &state->reply.blocker);

	wait_with_timeout(state, state->backoff_ms);
	state->backoff_ms = Min(state->backoff_ms * 2, MAX_BACKOFF_MS);
	state->expired = state->time_left_ms <= 0;
	if (state->expired && state->cause == NULL)
		explain_timeout(state);
}

/*
 * Has the row gone from one transaction to another since we last asked?  Then
 * it might never be free just when the worker looks.
 */
static bool
note_contention(RequestState *state)
{
	TransactionId blocker = state->reply.outcome == OUTCOME_BLOCKED ? state->reply.blocker.xid : InvalidTransactionId;

	state->contended_by = InvalidTransactionId;
	if (!TransactionIdIsValid(blocker))
		return false;
	if (TransactionIdIsValid(state->last_blocker) && blocker != state->last_blocker)
		state->contended_by = blocker;
	state->last_blocker = blocker;
	return TransactionIdIsValid(state->contended_by);
}

/* Ask once.  On false, the time has come to ask again or to give up. */
bool
request_attempt(RequestState *state)
{
	state->request.contended_by = state->contended_by;
	submit_and_wait(state, 1, true);
	if (state->expired)
		return false;
	if (request_succeeded(state) || (state->missing_ok && request_found_no_tag(state)))
		return true;

	rethrow_reply_error(state);
	if (!note_contention(state))
		wait_before_retry(state);
	return false;
}

/* Ask once for several things, never waiting for a lock or raising an error. */
void
request_attempt_together(RequestState *states, int count)
{
	for (int i = 0; i < count; i++)
		states[i].reply = (Reply) {.outcome = OUTCOME_AGAIN};
	submit_and_wait(states, count, false);
}

/* A node asks again by itself, so here the history must outlast the call. */
static void
retry_if_contended(RequestState *state)
{
	static TransactionId last_blockers[16];
	TransactionId *last = &last_blockers[tag_name_hash(state->request.name) % lengthof(last_blockers)];

	state->last_blocker = *last;
	if (note_contention(state))
	{
		state->request.contended_by = state->contended_by;
		state->time_left_ms = Min(state->time_left_ms, NODE_CONTENTION_MS);
		submit_and_wait(state, 1, false);
		state->expired = false;
	}
	*last = request_succeeded(state) ? InvalidTransactionId : state->last_blocker;
}

/* Running out of time has a code of its own, which tells a node to try another host. */
void
request_report_failure(RequestState *state)
{
	if (!state->expired)
	{
		set_cause(state, "the request was interrupted", NULL);
		rethrow_reply_error(state);
	}
	ereport(ERROR,
			errcode(state->expired ? ERRCODE_CANNOT_CONNECT_NOW : ERRCODE_LEAF_UNAVAILABLE),
			errmsg_internal("%s", state->cause),
			state->hint ? errhint("%s", state->hint) : 0);
}

/* Succeed now or fail, never waiting long for a lock. */
void
request_attempt_once(RequestState *state)
{
	request_attempt_together(state, 1);
	if (!state->expired)
		retry_if_contended(state);
	if (!request_succeeded(state))
		request_report_failure(state);
}

void
request_check_timeout(const RequestState *state)
{
	if (state->expired)
		ereport(ERROR,
				errcode(ERRCODE_LEAF_UNAVAILABLE),
				errmsg("could not %s in time: %s", describe_purpose(&state->request), state->cause),
				state->hint ? errhint("%s", state->hint) : 0);
}

/*
 * Ask until there is a reply, or raise an error.  "fill", unless null, completes
 * each attempt's request; if it declines, that is the end and we return false.
 */
bool
request_run(RequestState *state, RequestKind kind, const char *name, int timeout_ms, RequestFiller fill, const void *arg)
{
	request_begin(state, timeout_ms);
	do
	{
		request_check_timeout(state);
		request_prepare(&state->request, kind, name);
		if (fill != NULL && !fill(state, arg))
			return false;
	} while (!request_attempt(state));
	return true;
}

static bool
has_allocator(RequestState *state, const void *arg)
{
	return state->request.allocator != NULL;
}

/* Is there an allocator, and is it a database other than this one? */
bool
tags_are_remote(int timeout_ms)
{
	RequestState state;

	return cluster_has_allocator() && request_run(&state, REQUEST_LOCATE, "", timeout_ms, has_allocator, NULL);
}

bool
database_is_shared(void)
{
	/* Settings that are in doubt raise an error. */
	cluster_source();
	if (cluster_role() == CLUSTER_NODE)
		return database_has_served() || tags_are_remote(leaf_refill_timeout);
	return cluster_is_shared();
}
