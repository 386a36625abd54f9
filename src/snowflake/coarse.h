/*-------------------------------------------------------------------------
 *
 * coarse.h
 *	  The shared ticks of layouts whose periods are longer than a millisecond.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COARSE_H
#define LEAF_COARSE_H

#include "runtime/clock_state.h"

extern pg_atomic_uint64 *coarse_tick(const TickRules *rules);

#endif							/* LEAF_COARSE_H */
