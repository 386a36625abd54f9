/*-------------------------------------------------------------------------
 *
 * client.h
 *	  A backend's side of a request: asking, waiting, and asking again.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REQUEST_CLIENT_H
#define LEAF_REQUEST_CLIENT_H

#include "request/queue.h"

/* All the attempts to get one thing from the worker */
typedef struct RequestState
{
	Request		request;
	Reply		reply;
	int64		time_left_ms;	/* waits for locks do not use it up */
	int64		backoff_ms;
	bool		missing_ok;		/* 42704 ends the attempts without an error */
	bool		expired;
	TransactionId last_blocker;
	TransactionId contended_by; /* for the next attempt */
	const char *cause;			/* why it has not succeeded so far */
	const char *hint;
} RequestState;

extern void request_prepare(Request *request, RequestKind kind, const char *name);
extern void request_in_background(Request *request, uint64 expected_version);

extern void request_begin(RequestState *state, int timeout_ms);
extern bool request_attempt(RequestState *state);
extern void request_attempt_together(RequestState *states, int count);
extern void request_attempt_once(RequestState *state);
extern void request_report_failure(RequestState *state);
extern void request_check_timeout(const RequestState *state);

extern void request_push_context(ErrorContextCallback *context, Request *request);

extern bool tags_are_remote(int timeout_ms);

static inline bool
request_succeeded(const RequestState *state)
{
	return !state->expired && state->reply.outcome == OUTCOME_DONE;
}

static inline bool
request_found_no_tag(const RequestState *state)
{
	return !state->expired && state->reply.outcome == OUTCOME_FAILED &&
		state->reply.sqlerrcode == ERRCODE_UNDEFINED_OBJECT;
}

#endif							/* LEAF_REQUEST_CLIENT_H */
