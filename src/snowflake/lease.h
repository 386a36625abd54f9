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
extern TimeBounds lease_bounds(int64 ms, int32 highest_id);
extern bool lease_fetch(TimeBounds *bounds);
extern void lease_reset(void);
extern char *lease_last_error(void);

/* For the worker */
extern bool lease_suffices(const Request *request);
extern LeaseRequest lease_complete_request(const Request *request);
extern void lease_note_error(const char *message);
extern void lease_install(const Request *request, const Lease *lease);

#endif							/* LEAF_LEASE_H */
