/*-------------------------------------------------------------------------
 *
 * request.h
 *	  How a backend asks the worker.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REQUEST_H
#define LEAF_REQUEST_H

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* ----------
 * A backend's place in a tag's current segment
 *
 * The worker returns one to whoever waited for a segment.  See segment/segment.h
 * for how it is used.
 * ----------
 */

/* A backend's view of the current segment, and the IDs it has taken from it */
typedef struct SegmentCursor
{
	struct TagBuffer *buffer;	/* NULL if there is no cursor */
	uint64		generation;
	uint64		first_pos;
	uint64		recheck_pos;	/* from this position on, consult the buffer */
	int64		first_id;
	int64		increment;
	int64		cache;
	uint64		held_from;		/* positions taken and not yet handed out */
	uint64		held_until;
} SegmentCursor;

/* ----------
 * What backends ask of their database's worker, and what it answers (queue.c)
 * ----------
 */

typedef enum RequestKind
{
#define LEAF_REQUEST(kind, handler, table, purpose) kind,
#include "request/kindlist.h"
#undef LEAF_REQUEST
} RequestKind;

/* It brings the asker's settings along: the worker's own may differ. */
typedef struct Request
{
	RequestKind kind;
	const char *name;			/* the tag, or the node that wants a lease */
	const char *allocator;		/* NULL to use this database's tables */
	Source		source;
	RangeRequest range;
	LeaseRequest lease;
	TagSpec		tag;

	/*
	 * If valid, the tag's row is being passed from one transaction to the
	 * next, and the asker waits for this one.  The worker must queue for it.
	 */
	TransactionId contended_by;

	/*
	 * Nobody waits for a background request.  It is void if the buffer's
	 * generation, or the end of the lease, is no longer the expected_version.
	 */
	bool		in_background;
	uint64		expected_version;
} Request;

/* What REQUEST_GRANTS brings from the coordinator */
typedef struct TagGrants
{
	const char *tag;
	bool		exists;
	bool		is_open;
	const char *parent;			/* NULL unless it is a scope */
	List	   *grantees;		/* names; those of administrators too */
} TagGrants;

typedef enum Outcome
{
	OUTCOME_DONE,
	OUTCOME_AGAIN,				/* things have changed; look and ask again */
	OUTCOME_BLOCKED,
	OUTCOME_FAILED,
} Outcome;

/* The one error that asking again may cure */
#define ERRCODE_LEAF_UNAVAILABLE ERRCODE_INSUFFICIENT_RESOURCES

#define REPLY_TEXT_SIZE 1024

typedef struct Reply
{
	Outcome		outcome;

	/* OUTCOME_DONE */
	SegmentCursor cursor;
	dsa_pointer cursor_buffer;	/* cursor.buffer, valid in any process */
	Reservation reservation;
	Lease		lease;
	bool		changed;		/* a tag was created; or our login may, or
								 * did, advance it remotely */

	/* OUTCOME_BLOCKED */
	Blocker		blocker;

	/* OUTCOME_FAILED */
	int			sqlerrcode;
	char		message[REPLY_TEXT_SIZE];
	char		detail[REPLY_TEXT_SIZE];
	char		hint[REPLY_TEXT_SIZE];
} Reply;

/* A request in shared memory */
typedef struct QueueItem
{
	dsa_pointer next;
	uint64		serial;
	Request		request;		/* its two pointers are not valid here */
	Latch	   *waiter;			/* NULL in a background request */
	bool		answered;		/* and so no longer in a list */
	Size		reply_offset;	/* of the Reply, if there is a waiter */
	char		strings[FLEXIBLE_ARRAY_MEMBER]; /* name, then allocator */
} QueueItem;

/* The worker's copy of one */
typedef struct QueuedRequest
{
	uint64		serial;
	Request		request;
} QueuedRequest;

extern void reply_set_text(char field[REPLY_TEXT_SIZE], const char *text);

/* For the asker */
extern dsa_pointer queue_submit(const Request *request);
extern bool queue_poll(dsa_pointer pointer, Reply *reply);
extern void queue_withdraw(dsa_pointer pointer);

/* For the worker */
extern int	queue_peek(QueuedRequest *copies, int limit);
extern bool queue_peek_contended(QueuedRequest *copy);
extern void queue_answer(const QueuedRequest *copy, const Reply *reply);

extern void queue_destroy(LeafDatabase *database);

/* For these, the caller holds LeafShared.lock unless a stale answer will do. */
static inline bool
queue_has_uncontended(const volatile LeafDatabase *database)
{
	return DsaPointerIsValid(database->awaited.head) || DsaPointerIsValid(database->background.head);
}

static inline bool
queue_is_empty(const LeafDatabase *database)
{
	return !queue_has_uncontended(database) && !DsaPointerIsValid(database->contended.head);
}

/* ----------
 * Starting workers, and sharing the server's few slots among databases (launch.c)
 * ----------
 */

/*
 * A worker that has not attached after this long is presumed dead.  If it
 * was only slow, whichever of the two comes second exits.
 */
#define STARTUP_TIMEOUT_MS 1000

#define NO_SLOT_MESSAGE "no background worker slot is free"

typedef enum WorkerState
{
	WORKER_WITHOUT_SLOT,
	WORKER_STARTING,
	WORKER_AWAITING_STANDBY,
	WORKER_AWAITING_LOCK,
	WORKER_RUNNING,
} WorkerState;

/* For those who need a worker */
extern void worker_wakeup_or_launch(void);
extern void worker_launch_ahead(void);
extern WorkerState worker_get_state(void);

/* For the worker */
extern bool worker_attach(void);
extern bool database_is_wanted(void);
extern bool worker_slot_is_wanted(void);
extern bool worker_may_stay(bool wants_to);
extern bool worker_detach(bool even_if_busy);

/* ----------
 * A backend's side of a request: asking, waiting, and asking again (client.c)
 * ----------
 */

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

typedef bool (*RequestFiller) (RequestState *state, const void *arg);

extern bool request_run(RequestState *state, RequestKind kind, const char *name, int timeout_ms,
						RequestFiller fill, const void *arg);

/* Its steps, for those who have more to do between them */
extern void request_begin(RequestState *state, int timeout_ms);
extern bool request_attempt(RequestState *state);
extern void request_attempt_together(RequestState *states, int count);
extern void request_attempt_once(RequestState *state);
extern void request_report_failure(RequestState *state);
extern void request_check_timeout(const RequestState *state);

extern void request_push_context(ErrorContextCallback *context, Request *request);

extern bool tags_are_remote(int timeout_ms);

/* As cluster_is_shared(), but this finds out whether a node is its own allocator. */
extern bool database_is_shared(void);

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

#endif							/* LEAF_REQUEST_H */
