/*-------------------------------------------------------------------------
 *
 * refill.h
 *	  The worker's handlers for requests that reserve a range.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REFILL_H
#define LEAF_REFILL_H

#include "worker/round.h"

/* The steps of a request for a segment, which other kinds may take too */
extern void write_segment(Task *task);
extern void publish_segment(Task *task);
extern void conclude_refill(Task *task);

extern void refill_buffer(const Task *task, uint64 source_id);
extern void call_allocator_together(Task **tasks, int count);

#endif							/* LEAF_REFILL_H */
