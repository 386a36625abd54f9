/*-------------------------------------------------------------------------
 *
 * launch.h
 *	  Starting workers, and sharing the server's few slots among databases.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LAUNCH_H
#define LEAF_LAUNCH_H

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

#endif							/* LEAF_LAUNCH_H */
