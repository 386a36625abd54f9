/*-------------------------------------------------------------------------
 *
 * queue.h
 *	  What backends ask of their database's worker, and what it answers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_QUEUE_H
#define LEAF_QUEUE_H

#include "catalog/leaf_alloc.h"
#include "catalog/leaf_worker.h"
#include "request/cursor.h"
#include "runtime/guc.h"
#include "runtime/shmem.h"

typedef enum RequestKind
{
	REQUEST_SEGMENT,			/* buffer a segment; give the waiter a cursor */
	REQUEST_RANGE,				/* reserve a range for the waiter alone */
	REQUEST_LEASE,				/* get or renew this database's lease */
	REQUEST_NODE_LEASE,			/* grant a lease to another node */
	REQUEST_LOCATE,				/* find out whom leaf.allocator names */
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

	/* OUTCOME_BLOCKED */
	Blocker		blocker;

	/* OUTCOME_FAILED */
	int			sqlerrcode;
	char		message[REPLY_TEXT_SIZE];
	char		detail[REPLY_TEXT_SIZE];
	char		hint[REPLY_TEXT_SIZE];
} Reply;

extern void reply_set_text(char field[REPLY_TEXT_SIZE], const char *text);

/* For the asker */
extern dsa_pointer queue_submit(const Request *request);
extern bool queue_poll(dsa_pointer pointer, Reply *reply);
extern void queue_withdraw(dsa_pointer pointer);

/* For the worker */
extern uint64 queue_peek(Request *request);
extern void queue_answer(uint64 serial, const Reply *reply);

extern void queue_destroy(LeafDatabase *database);

/* The caller holds LeafShared.lock. */
static inline bool
queue_is_empty(const LeafDatabase *database)
{
	return !DsaPointerIsValid(database->awaited.head) && !DsaPointerIsValid(database->background.head);
}

#endif							/* LEAF_QUEUE_H */
