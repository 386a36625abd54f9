/*-------------------------------------------------------------------------
 *
 * follow_lastval.h
 *	  Making lastval() return one of leaf's IDs.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_LASTVAL_H
#define LEAF_FOLLOW_LASTVAL_H

extern void lastval_set(int64 id);

#endif							/* LEAF_FOLLOW_LASTVAL_H */
