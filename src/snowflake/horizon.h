/*-------------------------------------------------------------------------
 *
 * horizon.h
 *	  The stored time that no snowflake ID of a database has reached.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_HORIZON_H
#define LEAF_HORIZON_H

#include "runtime/shmem.h"

extern TimeBounds horizon_bounds(int64 ms);
extern int64 horizon_read(void);
extern void horizon_reset(void);
extern void horizon_replace(void);

#endif							/* LEAF_HORIZON_H */
