/*-------------------------------------------------------------------------
 *
 * random_layout.h
 *	  Random layouts for property tests.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_RANDOM_LAYOUT_H
#define LEAF_RANDOM_LAYOUT_H

#include "check.h"
#include "arith/layout.h"

/* For describing a layout in a CHECK */
#define LAYOUT_FORMAT "epoch %" PRId64 ", bits %d/%d/%d"
#define LAYOUT_ARGS(l) (l).epoch_ms, (l).time_bits, (l).worker_bits, (l).sequence_bits

/* Any valid layout */
static inline Layout
random_layout(void)
{
	Layout		layout = {0};

	layout.epoch_ms = random_edgy(LAYOUT_MIN_EPOCH_MS, LAYOUT_MAX_EPOCH_MS);
	do
	{
		layout.time_bits = random_edgy(1, 52);
		layout.worker_bits = random_edgy(0, 31);
		layout.sequence_bits = random_edgy(0, 31);
	} while (layout.time_bits + layout.worker_bits + layout.sequence_bits > 63);
	return layout;
}

#endif							/* LEAF_RANDOM_LAYOUT_H */
