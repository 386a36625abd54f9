/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SNOWFLAKE_PRIVATE_H
#define LEAF_SNOWFLAKE_PRIVATE_H

#include "snowflake/snowflake.h"

/* coarse.c */
extern pg_atomic_uint64 *coarse_tick(const TickRules *rules);

/* horizon.c */
extern TimeBounds horizon_bounds(int64 ms);
extern int64 horizon_read(void);
extern void horizon_reset(void);

/* lease.c */
extern TimeBounds lease_bounds(int64 ms, int32 highest_id);
extern void lease_reset(void);

#endif							/* LEAF_SNOWFLAKE_PRIVATE_H */
