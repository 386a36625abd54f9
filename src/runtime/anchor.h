/*-------------------------------------------------------------------------
 *
 * anchor.h
 *	  Finding leaf's shared memory, and making sure that it is of this build.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ANCHOR_H
#define LEAF_ANCHOR_H

#include "utils/dsa.h"

extern void anchor_reserve(void);
extern void *anchor_attach(dsa_area **area, Size size, void (*initialize) (void *root, int tranche_id));

#endif							/* LEAF_ANCHOR_H */
