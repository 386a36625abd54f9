/*-------------------------------------------------------------------------
 *
 * scramble.h
 *	  A keyed permutation of the numbers from 0 to any highest one.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCRAMBLE_H
#define LEAF_SCRAMBLE_H

#include "arith/siphash.h"

typedef struct Scrambler
{
	SipKey		key;
	int64_t		highest;
	int			low_bits;		/* width of a number's low part */
	uint64_t	high_count;		/* how many values its high part has */
} Scrambler;

/* "highest" is not negative, and IDs are from 0 to it. */
extern Scrambler scrambler_make(const char *key, size_t length, int64_t highest);
extern int64_t scramble(const Scrambler *scrambler, int64_t id);
extern int64_t unscramble(const Scrambler *scrambler, int64_t id);

#endif							/* LEAF_SCRAMBLE_H */
