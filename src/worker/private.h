/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What the worker's files share.  No other folder calls them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_WORKER_PRIVATE_H
#define LEAF_WORKER_PRIVATE_H

#include "request/request.h"
#include "segment/segment.h"

/* ----------
 * How the worker serves requests: several at a time, in steps (round.c)
 * ----------
 */

/* Each is a subtransaction, and more would overflow the process's cache of them. */
#define MAX_ROUND_SIZE 60

/* A request while it is being served */
typedef struct Task
{
	QueuedRequest queued;
	const Request *request;		/* points into the above */
	const struct RequestHandler *handler;
	Reply		reply;
	bool		finished;		/* skip the remaining steps, except conclude */

	/* A reservation in flight */
	RangeRequest ask;
	TagBuffer  *buffer;
	uint64		generation;		/* an edit since then makes it worthless */
	TransactionId reserved_by;	/* if it is a segment that may go back */
	List	   *grants;			/* the coordinator's, on their way to
								 * leaf_grant */
} Task;

typedef void (*TaskStep) (Task *task);

/*
 * The steps of one kind of request, in their order; any may be NULL.  A step ends
 * its task by raising an error, by setting "finished", or with an outcome other
 * than OUTCOME_DONE.
 */
typedef struct RequestHandler
{
	TaskStep	check;			/* has an earlier request done the work? */

	/* Either, for a request with an allocator */
	TaskStep	prepare_range;	/* fills "ask", to share a round trip */
	TaskStep	call_allocator;
	TaskStep	record;			/* in the round's transaction */

	/* or, for one without */
	TaskStep	write;			/* in the round's transaction */

	TaskStep	publish;		/* after the commit */
	TaskStep	conclude;		/* however the task has ended */

	bool		shares_round;	/* with others of the same name */
	bool		may_be_lost;	/* so the commit need not be waited for */
} RequestHandler;

#define LEAF_REQUEST(kind, handler, table, purpose) extern const RequestHandler handler;
#include "request/kindlist.h"
#undef LEAF_REQUEST

extern bool round_serve_queue(const RequestHandler *const handlers[]);
extern bool round_serve_tags(const RequestHandler *handler, const List *tags, int first);
extern void round_serve_all(const RequestHandler *handler, const List *tags);
extern const Task *round_find_unpublished(TransactionId version);

/* In task.c */
extern bool task_lock_row(Task *task, Table *table, bool missing_ok);

static inline bool
task_is_running(const Task *task)
{
	return !task->finished && task->reply.outcome == OUTCOME_DONE;
}

/* ----------
 * The worker's handlers for requests that reserve a range (refill.c)
 * ----------
 */

/* The steps of a request for a segment, which other kinds may take too */
extern void write_segment(Task *task);
extern void publish_segment(Task *task);
extern void conclude_refill(Task *task);

extern void refill_buffer(const Task *task, uint64 source_id);

/* In grants.c */
extern void refresh_grants(const Task *task);

/* ----------
 * Writing a node's floors to leaf_floor (floors.c)
 * ----------
 */

extern void record_floor(Task *task);
extern bool floor_outlasts_buffer(const char *tag);
extern void store_unstored_floors(void);

/* ----------
 * Taking every tag through its skip after a failover (failover.c)
 * ----------
 */

extern void failover_note_reservation(void);
extern bool failover_sweep(void);

/* ----------
 * Returning unused IDs, at shutdown and when a tag is idle (giveback.c)
 * ----------
 */

extern void give_back_tags(int limit);
extern bool expire_idle_tags(void);

/* ----------
 * Clearing away the shared state of what no longer exists (cleanup.c)
 * ----------
 */

extern void sweep_dropped_databases(void);

/* ----------
 * Keeping the worker's waits for locks short (lock_wait.c)
 * ----------
 */

extern void lock_wait_init(void);
extern void lock_wait_begin(bool contended);
extern void lock_wait_end(void);

#endif							/* LEAF_WORKER_PRIVATE_H */
