/*-------------------------------------------------------------------------
 *
 * lease.h
 *	  A node's lease on a worker ID.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LEASE_H
#define LEAF_LEASE_H

#include "request/queue.h"

/* For backends */
extern Permit lease_permit(int64 ms, int32 highest_id);
extern bool lease_fetch(Permit *permit);
extern void lease_reset(void);

/* For the worker */
extern bool lease_suffices(const Request *request);
extern LeaseOrder lease_complete_order(const Request *request);
extern void lease_install(const Request *request, const Lease *lease);

#endif							/* LEAF_LEASE_H */
