/*-------------------------------------------------------------------------
 *
 * wait.h
 *	  Interruptible waits, under names that pg_stat_activity can show.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_WAIT_H
#define LEAF_WAIT_H

typedef enum LeafWaitEvent
{
	LEAF_WAIT_REFILL,			/* a backend, for the worker */
	LEAF_WAIT_CLOCK,			/* a backend, for the clock to move on */
	LEAF_WAIT_IDLE,				/* the worker, for a request */
	LEAF_WAIT_ALLOCATOR,		/* the worker, for the allocator */
} LeafWaitEvent;

extern void sleep_on_latch(int64 timeout_ms, LeafWaitEvent event);
extern bool sleep_on_socket(pgsocket sock, int events, int64 deadline);
extern void sleep_until_next_millisecond(void);

#endif							/* LEAF_WAIT_H */
