/*-------------------------------------------------------------------------
 *
 * check.h
 *	  Seeded property tests that print TAP.
 *
 * A property is a function that draws one random case and CHECKs it:
 *
 *		static void
 *		doubling_is_even(void)
 *		{
 *			int64_t		n = random_between(0, 1000);
 *
 *			CHECK(n * 2 % 2 == 0, "n = %" PRId64, n);
 *		}
 *
 * main() calls PROPERTY(doubling_is_even, 1000) for each, then returns
 * done_testing().  Every run has a fresh seed; a failure prints it, and
 * setting SEED in the environment repeats that run.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CHECK_H
#define LEAF_CHECK_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static struct
{
	uint64_t	seed;
	uint64_t	random_state;
	int			properties;
	int			failures;
	bool		case_failed;
}			check_run;

/* Unless the condition holds, describe the case as printf would and return. */
#define CHECK(condition, ...) \
	do { \
		if (!(condition)) \
		{ \
			fprintf(stderr, "# %s:%d: %s\n# ", __FILE__, __LINE__, #condition); \
			fprintf(stderr, __VA_ARGS__); \
			fputc('\n', stderr); \
			check_run.case_failed = true; \
			return; \
		} \
	} while (0)

/* One TAP test: try a property on so many cases, or until one fails. */
#define PROPERTY(function, cases) check_property(#function, function, cases)

/* The same on the cases of a fixed seed, which every run therefore tries. */
#define FUZZ(function, cases, seed) check_seeded(#function, function, cases, seed)

#define RANDOM_ELEMENT(array) \
	((array)[random_between(0, sizeof(array) / sizeof((array)[0]) - 1)])

/* 64 random bits, by the SplitMix64 algorithm */
static inline uint64_t
random_bits(void)
{
	uint64_t	bits = check_run.random_state += UINT64_C(0x9E3779B97F4A7C15);

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
	return bits ^ (bits >> 31);
}

/* Evenly from low to high, both included */
static inline int64_t
random_between(int64_t low, int64_t high)
{
	uint64_t	span = (uint64_t) high - (uint64_t) low + 1;

	return (int64_t) ((uint64_t) low + (span ? random_bits() % span : random_bits()));
}

static inline bool
one_in(int n)
{
	return random_between(1, n) == 1;
}

/* Like random_between, but often at or next to an end, where bugs live. */
static inline int64_t
random_edgy(int64_t low, int64_t high)
{
	if (low == high || one_in(2))
		return random_between(low, high);
	return one_in(2) ? low + one_in(2) : high - one_in(2);
}

static inline void
check_seeded(const char *name, void (*property) (void), int cases, uint64_t seed)
{
	/* Say it beforehand, since a crash would leave no later chance. */
	printf("# SEED=%" PRIu64 "\n", seed);
	fflush(stdout);

	check_run.random_state = seed;
	check_run.case_failed = false;
	for (int i = 0; i < cases && !check_run.case_failed; i++)
		property();

	if (check_run.case_failed)
	{
		check_run.failures++;
		fprintf(stderr, "# repeat with SEED=%" PRIu64 "\n", seed);
	}
	printf("%s %d - %s\n", check_run.case_failed ? "not ok" : "ok", ++check_run.properties, name);
}

static inline void
check_property(const char *name, void (*property) (void), int cases)
{
	const char *seed = getenv("SEED");

	if (check_run.seed == 0)
		check_run.seed = seed && *seed ? strtoull(seed, NULL, 10) :
			(uint64_t) time(NULL) * 100000 + getpid();
	check_seeded(name, property, cases, check_run.seed);
}

/* Print the plan; the result is the program's exit status. */
static inline int
done_testing(void)
{
	printf("1..%d\n", check_run.properties);
	return check_run.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif							/* LEAF_CHECK_H */
