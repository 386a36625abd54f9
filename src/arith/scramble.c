/*-------------------------------------------------------------------------
 *
 * scramble.c
 *	  A keyed permutation of the numbers from 0 to any highest one.
 *
 * A Feistel network with SipHash as its round function.  A number is split into
 * its low half of bits and the rest, and each part in turn is changed by a hash
 * of the other.  The high part is added to modulo its own count of values, so
 * the network permutes barely more numbers than are wanted.  A result beyond
 * them goes through again ("cycle walking"), which must end, at the latest with
 * the number it began with.
 *
 * Users store the results.  Nothing about them may ever change; docs/formats.md
 * has the definition.
 *
 *-------------------------------------------------------------------------
 */
#include "arith/siphash.h"

#define ROUNDS 8

Scrambler
scrambler_make(const char *key, size_t length, int64_t highest)
{
	/* One key gives unrelated permutations for different ranges. */
	SipKey		first = {0, highest};
	SipKey		second = {1, highest};
	Scrambler	scrambler;
	int			bits = 0;

	while (highest >> bits != 0)
		bits++;

	scrambler.key.k0 = siphash(first, key, length);
	scrambler.key.k1 = siphash(second, key, length);
	scrambler.highest = highest;
	scrambler.low_bits = bits / 2;
	scrambler.high_count = (highest >> scrambler.low_bits) + 1;
	return scrambler;
}

/* The message is five bytes: four of the part, and one of the round. */
static inline uint64_t
round_hash(const Scrambler *scrambler, int round, uint64_t part)
{
	return sip_finish(sip_begin(scrambler->key), (uint64_t) round << 32 | part, 5);
}

/* hash * count / 2^64: even enough, and much quicker than a remainder. */
static inline uint64_t
scale(uint64_t hash, uint64_t count)
{
	return ((hash >> 32) * count + ((hash & UINT32_MAX) * count >> 32)) >> 32;
}

static inline uint64_t
add_modulo(uint64_t a, uint64_t b, uint64_t count)
{
	return a + b >= count ? a + b - count : a + b;
}

int64_t
scramble(const Scrambler *scrambler, int64_t id)
{
	uint64_t	count = scrambler->high_count;
	uint64_t	mask = (UINT64_C(1) << scrambler->low_bits) - 1;
	uint64_t	high = id >> scrambler->low_bits;
	uint64_t	low = id & mask;

	do
	{
		for (int round = 0; round < ROUNDS; round += 2)
		{
			high = add_modulo(high, scale(round_hash(scrambler, round, low), count), count);
			low ^= round_hash(scrambler, round + 1, high) & mask;
		}
		id = (int64_t) (high << scrambler->low_bits | low);
	} while (id > scrambler->highest);
	return id;
}

int64_t
unscramble(const Scrambler *scrambler, int64_t id)
{
	uint64_t	count = scrambler->high_count;
	uint64_t	mask = (UINT64_C(1) << scrambler->low_bits) - 1;
	uint64_t	high = id >> scrambler->low_bits;
	uint64_t	low = id & mask;

	do
	{
		for (int round = ROUNDS - 2; round >= 0; round -= 2)
		{
			low ^= round_hash(scrambler, round + 1, high) & mask;
			high = add_modulo(high, count - scale(round_hash(scrambler, round, low), count), count);
		}
		id = (int64_t) (high << scrambler->low_bits | low);
	} while (id > scrambler->highest);
	return id;
}
