/*-------------------------------------------------------------------------
 *
 * failover.h
 *	  Taking every tag through its skip after a failover.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FAILOVER_H
#define LEAF_FAILOVER_H

extern void failover_note_reservation(void);
extern bool failover_sweep(void);

#endif							/* LEAF_FAILOVER_H */
