/*-------------------------------------------------------------------------
 *
 * guc.h
 *	  The leaf.* settings, and what they say about where IDs come from.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_GUC_H
#define LEAF_GUC_H

#include "access/xlog.h"

#include "arith/range.h"

typedef enum ClockPolicy
{
	CLOCK_POLICY_CONTINUE,
	CLOCK_POLICY_WAIT,
} ClockPolicy;

/* Where a connection's segments come from; see also cluster/identity.h */
typedef struct Source
{
	uint64		id;				/* digest of all below */
	uint64		allocator_id;	/* digest of leaf.allocator; 0 if it is empty */
	Stripe		stripe;
	bool		on_standby;
} Source;

#define NO_WORKER_ID (-1)

extern int	leaf_segment_duration;
extern int	leaf_refill_timeout;
extern int	leaf_worker_id;
extern int	leaf_max_clock_rollback;
extern int	leaf_on_clock_rollback;
extern char *leaf_allocator;
extern int	leaf_worker_lease;
extern int	leaf_failover_skip;
extern int	leaf_idle_timeout;
extern int	leaf_resident_workers;

/*
 * Rises whenever something changes that a draw depends on.  What a backend
 * derives from the settings is good for as long as this stays the same.
 */
extern uint64 settings_version;

/* Assumed until settings_notice_promotion() has looked. */
extern bool settings_on_standby;

extern void settings_define(void);
extern const Source *settings_source(void);
extern uint64 source_digest(const Source *source, uint64 allocator);
extern int	settings_increment(void);
extern bool settings_worker_id_is_leased(void);
extern bool settings_worker_id_is_usable(int elevel);

/* Nothing announces a promotion, so each statement that draws must look. */
static inline void
settings_notice_promotion(void)
{
	if (unlikely(settings_on_standby) && !RecoveryInProgress())
	{
		settings_on_standby = false;
		settings_version++;
	}
}

static inline bool
settings_have_allocator(void)
{
	return leaf_allocator[0] != '\0';
}

#endif							/* LEAF_GUC_H */
