/*-------------------------------------------------------------------------
 *
 * giveback.h
 *	  Returning unused IDs, at shutdown and when a tag is idle.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_GIVEBACK_H
#define LEAF_GIVEBACK_H

extern void give_back_tags(int limit);
extern bool expire_idle_tags(void);

#endif							/* LEAF_GIVEBACK_H */
