/*-------------------------------------------------------------------------
 *
 * client.h
 *	  What a node's worker says to its allocator.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REMOTE_CLIENT_H
#define LEAF_REMOTE_CLIENT_H

#include "catalog/leaf_alloc.h"
#include "catalog/leaf_worker.h"

typedef enum AllocatorPlace
{
	ALLOCATOR_ELSEWHERE,
	ALLOCATOR_HERE,				/* the connection string names this database */
} AllocatorPlace;

extern AllocatorPlace allocator_connect(const char *conninfo);
extern Reservation allocator_reserve(const char *tag, const RangeRequest *ask);
extern Lease allocator_lease(const char *node, const LeaseRequest *ask);

#endif							/* LEAF_REMOTE_CLIENT_H */
