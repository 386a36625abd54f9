/*-------------------------------------------------------------------------
 *
 * scramble.c
 *	  SipHash against its test vectors, and properties of the permutation.
 *
 *-------------------------------------------------------------------------
 */
#include <string.h>

#include "check.h"
#include "arith/siphash.h"

#define SMALL_RANGES 2100

static Scrambler
random_scrambler(int64_t highest)
{
	char		key[40];

	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = (char) random_bits();
	return scrambler_make(key, random_between(1, sizeof(key)), highest);
}

/* The authors' vectors: key and message are the bytes 0, 1, 2 and so on. */
static void
siphash_gives_the_published_values(void)
{
	static const uint64_t expected[] = {
		0x726fdb47dd0e0e31, 0x74f839c593dc67fd, 0x0d6c8009d9a94f5a, 0x85676696d7fb7e2d,
		0xcf2794e0277187b7, 0x18765564cd99a68d, 0xcbc9466e58fee3ce, 0xab0200f58b01d137,
		0x93f5f5799a932462, 0x9e0082df0ba9e4b0, 0x7a5dbbc594ddb9f3, 0xf4b32f46226bada7,
		0x751e8fbc860ee5fb, 0x14ea5627c0843d90, 0xf723ca908e7af2ee, 0xa129ca6149be45e5
	};
	const SipKey key = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
	char		message[16];

	for (int length = 0; length < 16; length++)
	{
		CHECK(siphash(key, message, length) == expected[length], "%d bytes", length);
		message[length] = (char) length;
	}
}

/* Computed from the manual's definition, with OpenSSL's SipHash.  Never edit. */
static void
outputs_are_pinned(void)
{
	static const struct
	{
		int64_t		id;
		const char *key;
		int64_t		highest;
		int64_t		scrambled;
	}			pins[] = {
		{0, "k", 9223372036854775807, 2380913010283856042},
		{1, "k", 9223372036854775807, 2852797567855718881},
		{9223372036854775807, "k", 9223372036854775807, 2245807219721597541},
		{1, "a longer key than one block", 9007199254740991, 4951360013937502},
		{1, "cl\xc3\xa9", 99999999, 35999648},
		{2, "secret", 89999999, 50902638},
		{1, "secret", 89999999, 38658628},
		{1024, "k", 1024, 613},
		{4611686018427387904, "k", 4611686018427387904, 1721817586167807635},
		{3, "k", 4, 2},
		{1, "secret", 9223372036854775807, 1229265524266781800},
	};

	for (size_t i = 0; i < sizeof(pins) / sizeof(pins[0]); i++)
	{
		Scrambler	scrambler = scrambler_make(pins[i].key, strlen(pins[i].key), pins[i].highest);

		CHECK(scramble(&scrambler, pins[i].id) == pins[i].scrambled, "pin %zu", i);
	}
}

static void
every_small_range_is_permuted(void)
{
	for (int highest = 0; highest < SMALL_RANGES; highest++)
	{
		Scrambler	scrambler = random_scrambler(highest);
		bool		seen[SMALL_RANGES] = {false};

		for (int id = 0; id <= highest; id++)
		{
			int64_t		result = scramble(&scrambler, id);

			CHECK(result >= 0 && result <= highest && !seen[result], "%d of 0 to %d", id, highest);
			seen[result] = true;
		}
	}
}

static void
ids_come_back_at_the_edges_of_each_width(void)
{
	for (int bits = 1; bits <= 63; bits++)
	{
		int64_t		all_ones = INT64_MAX >> (63 - bits);
		int64_t		highest = random_edgy(all_ones / 2 + 1, all_ones);
		Scrambler	scrambler = random_scrambler(highest);
		int64_t		id = random_edgy(0, highest);
		int64_t		result = scramble(&scrambler, id);

		CHECK(result >= 0 && result <= highest && unscramble(&scrambler, result) == id,
			  "%" PRId64 " of 0 to %" PRId64, id, highest);
	}
}

/*
 * Consecutive IDs land all over the range, and rise half the time.  The margins
 * are eight standard deviations.
 */
static void
consecutive_ids_show_no_order(void)
{
	int64_t		highest = (INT64_MAX >> random_between(0, 40)) / random_between(1, 7);
	Scrambler	scrambler = random_scrambler(highest);
	int			sixteenths[16] = {0};
	int			rises = 0;
	int64_t		previous = 0;

	for (int id = 0; id < 4096; id++)
	{
		int64_t		result = scramble(&scrambler, id);

		sixteenths[result / (highest / 16 + 1)]++;
		rises += result > previous;
		previous = result;
	}
	CHECK(abs(rises - 2048) < 150, "%d rises in 0 to %" PRId64, rises, highest);
	for (int i = 0; i < 16; i++)
		CHECK(abs(sixteenths[i] - 256) < 128, "%d in a sixteenth of 0 to %" PRId64, sixteenths[i], highest);
}

int
main(void)
{
	PROPERTY(siphash_gives_the_published_values, 1);
	PROPERTY(outputs_are_pinned, 1);
	PROPERTY(every_small_range_is_permuted, 1);
	PROPERTY(ids_come_back_at_the_edges_of_each_width, 2000);
	PROPERTY(consecutive_ids_show_no_order, 100);
	return done_testing();
}
