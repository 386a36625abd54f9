/*-------------------------------------------------------------------------
 *
 * lock_wait.h
 *	  Keeping the worker's waits for locks short.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LOCK_WAIT_H
#define LEAF_LOCK_WAIT_H

extern void lock_wait_init(void);
extern void lock_wait_begin(bool contended);
extern void lock_wait_end(void);

#endif							/* LEAF_LOCK_WAIT_H */
