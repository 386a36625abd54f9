/*-------------------------------------------------------------------------
 *
 * client.h
 *	  What a node's worker says to its allocator.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REMOTE_CLIENT_H
#define LEAF_REMOTE_CLIENT_H

#include "store/leaf_alloc.h"
#include "store/leaf_worker.h"

/* One of several ranges to ask for, and where its reservation goes */
typedef struct RemoteRange
{
	const char *tag;
	const RangeRequest *ask;
	Reservation *reservation;
} RemoteRange;

extern bool allocator_connect(const char *conninfo, uint64 allocator_id);
extern Reservation allocator_reserve(const char *tag, const RangeRequest *ask);
extern void allocator_reserve_together(RemoteRange *ranges, int count);
extern bool allocator_create_scope(const char *tag, int parent_length);
extern bool allocator_inspect(const char *tag, int64 *max_id);
extern bool allocator_advance(const char *tag, const TagSpec *spec, bool may_create);
extern Lease allocator_lease(const char *node, const LeaseRequest *ask);

#endif							/* LEAF_REMOTE_CLIENT_H */
