/*-------------------------------------------------------------------------
 *
 * siphash.h
 *	  SipHash-2-4, the keyed hash of Aumasson and Bernstein.
 *
 * It is inline so that a message of fixed, short length costs six rounds and
 * nothing else.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SIPHASH_H
#define LEAF_SIPHASH_H

#include "arith/arith.h"

typedef struct SipState
{
	uint64_t	v0;
	uint64_t	v1;
	uint64_t	v2;
	uint64_t	v3;
} SipState;

static inline uint64_t
sip_rotate(uint64_t word, int bits)
{
	return word << bits | word >> (64 - bits);
}

static inline void
sip_round(SipState *s)
{
	s->v0 += s->v1;
	s->v2 += s->v3;
	s->v1 = sip_rotate(s->v1, 13) ^ s->v0;
	s->v3 = sip_rotate(s->v3, 16) ^ s->v2;
	s->v0 = sip_rotate(s->v0, 32) + s->v3;
	s->v2 += s->v1;
	s->v1 = sip_rotate(s->v1, 17) ^ s->v2;
	s->v3 = sip_rotate(s->v3, 21) ^ s->v0;
	s->v2 = sip_rotate(s->v2, 32);
}

static inline SipState
sip_begin(SipKey key)
{
	return (SipState) {
		key.k0 ^ UINT64_C(0x736f6d6570736575), key.k1 ^ UINT64_C(0x646f72616e646f6d),
		key.k0 ^ UINT64_C(0x6c7967656e657261), key.k1 ^ UINT64_C(0x7465646279746573)
	};
}

static inline void
sip_absorb(SipState *s, uint64_t word)
{
	s->v3 ^= word;
	sip_round(s);
	sip_round(s);
	s->v0 ^= word;
}

/* "tail" has the last length % 8 bytes of the message, little-endian. */
static inline uint64_t
sip_finish(SipState s, uint64_t tail, size_t length)
{
	sip_absorb(&s, (uint64_t) length << 56 | tail);
	s.v2 ^= 0xff;
	sip_round(&s);
	sip_round(&s);
	sip_round(&s);
	sip_round(&s);
	return s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}

static inline uint64_t
siphash(SipKey key, const char *message, size_t length)
{
	SipState	state = sip_begin(key);
	uint64_t	word = 0;

	for (size_t i = 0; i < length; i++)
	{
		word |= (uint64_t) (unsigned char) message[i] << i % 8 * 8;
		if (i % 8 == 7)
		{
			sip_absorb(&state, word);
			word = 0;
		}
	}
	return sip_finish(state, word, length);
}

#endif							/* LEAF_SIPHASH_H */
