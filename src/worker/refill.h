/*-------------------------------------------------------------------------
 *
 * refill.h
 *	  What the worker does for each kind of request.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REFILL_H
#define LEAF_REFILL_H

#include "request/queue.h"

extern void serve_request(const Request *request, Reply *reply);
extern void serve_conclude(const Request *request, const Reply *reply);

#endif							/* LEAF_REFILL_H */
