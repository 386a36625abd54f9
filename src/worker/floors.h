/*-------------------------------------------------------------------------
 *
 * floors.h
 *	  Writing a node's floors to leaf_floor.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FLOORS_H
#define LEAF_FLOORS_H

#include "worker/round.h"

extern void record_floor(Task *task);
extern bool floor_outlasts_buffer(const char *tag);
extern void store_unstored_floors(void);

#endif							/* LEAF_FLOORS_H */
