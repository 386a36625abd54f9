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
#include "arith/arith.h"

/* For describing a layout in a CHECK */
#define LAYOUT_FORMAT "epoch %" PRId64 ", bits %d/%d/%d, tick %d, order %d"
#define LAYOUT_ARGS(l) (l).epoch_ms, (l).time_bits, (l).worker_bits, (l).sequence_bits, layout_tick_ms(&(l)), (l).order

/* Any valid layout */
static inline Layout
random_layout(void)
{
	Layout		layout = {0};

	layout.epoch_ms = random_edgy(LAYOUT_MIN_EPOCH_MS, LAYOUT_MAX_EPOCH_MS);
	layout.order = one_in(3);
	layout.extra_tick_ms = one_in(2) ? 0 : random_edgy(0, 999);
	do
	{
		layout.time_bits = random_edgy(1, 52);
		layout.worker_bits = random_edgy(0, 31);
		layout.sequence_bits = random_edgy(0, 31);
	} while (layout.time_bits + layout.worker_bits + layout.sequence_bits > 63 ||
			 layout_end_ms(&layout) - layout.epoch_ms > INT64_C(1) << 52);
	return layout;
}

#endif							/* LEAF_RANDOM_LAYOUT_H */
