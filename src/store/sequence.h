/*-------------------------------------------------------------------------
 *
 * sequence.h
 *	  The sequences in which leaf keeps single numbers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SEQUENCE_H
#define LEAF_SEQUENCE_H

extern int64 sequence_read(Oid sequence);
extern void sequence_write(Oid sequence, int64 value);
extern bool sequence_lock(Oid sequence, bool wait);
extern void sequence_unlock(Oid sequence);

#endif							/* LEAF_SEQUENCE_H */
