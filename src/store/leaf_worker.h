/*-------------------------------------------------------------------------
 *
 * leaf_worker.h
 *	  Granting leases on worker IDs, in an allocator's leaf_worker.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LEAF_WORKER_H
#define LEAF_LEAF_WORKER_H

#include "store/table.h"

#define MAX_LEASED_ID 1023

/* What a node asks for; times are Unix milliseconds */
typedef struct LeaseRequest
{
	int64		token;			/* renews the lease that has it, if any */
	int32		highest_id;		/* what the layout can hold */
	int32		node_id;		/* the node's leaf.worker_id, never leased */
	int32		allocator_id;	/* the allocator's, likewise */
	int64		needed_ms;		/* the lease must reach past this */
	int32		duration_ms;
	int32		tolerance_ms;	/* how far the two clocks may differ */
} LeaseRequest;

/* The holder issues timestamps from from_ms up to, not including, until_ms */
typedef struct Lease
{
	int32		worker_id;
	int64		from_ms;
	int64		until_ms;
} Lease;

extern int	leases_count_taken(int32 highest_id);
extern bool grant_lease(const char *node, const LeaseRequest *ask, Lease *lease, Blocker *blocker);

#endif							/* LEAF_LEAF_WORKER_H */
