/*-------------------------------------------------------------------------
 *
 * queue.h
 *	  What backends ask of their database's worker, and what it answers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_QUEUE_H
#define LEAF_QUEUE_H

#include "store/leaf_alloc.h"
#include "store/leaf_worker.h"
#include "request/cursor.h"
#include "runtime/guc.h"
#include "runtime/shmem.h"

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

#endif							/* LEAF_QUEUE_H */
