/*-------------------------------------------------------------------------
 *
 * cleanup.h
 *	  Clearing away the shared state of what no longer exists.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLEANUP_H
#define LEAF_CLEANUP_H

extern void sweep_dropped_databases(void);

#endif							/* LEAF_CLEANUP_H */
