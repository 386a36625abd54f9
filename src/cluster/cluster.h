/*-------------------------------------------------------------------------
 *
 * cluster.h
 *	  What this database is among others.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLUSTER_H
#define LEAF_CLUSTER_H

#include "access/xlogdefs.h"

#include "runtime/runtime.h"

/* ----------
 * Where this connection's IDs come from (source.c)
 * ----------
 */

/* Where a connection's segments come from */
typedef struct Source
{
	uint64		id;				/* digest of all below */
	uint64		allocator_id;	/* digest of leaf.allocator; 0 if it is empty */
	Stripe		stripe;
	bool		on_standby;
} Source;

/* Assumed until cluster_notice_promotion() has looked. */
extern bool cluster_on_standby;

extern const Source *cluster_source(void);
extern uint64 source_digest(const Source *source, uint64 allocator);
extern int	cluster_increment(void);
extern bool cluster_worker_id_is_leased(void);
extern bool cluster_worker_id_is_usable(int elevel);

/* Nothing announces a promotion, so each statement that draws must look. */
static inline void
cluster_notice_promotion(void)
{
	if (unlikely(cluster_on_standby) && !RecoveryInProgress())
	{
		cluster_on_standby = false;
		cache_version++;
	}
}

static inline bool
cluster_has_allocator(void)
{
	return leaf_allocator[0] != '\0';
}

/* ----------
 * Which allocator a connection string reaches (identity.c)
 * ----------
 */

/* The identity of an allocator that is this very database */
#define IDENTITY_SELF 1

extern uint64 allocator_identity(uint64 allocator_id);
extern void allocator_set_identity(uint64 allocator_id, uint64 identity);
extern bool tags_are_known_local(void);
extern uint64 source_identity(const Source *source);

/* ----------
 * Skipping the IDs that a lost history may have handed out (timeline.c)
 * ----------
 */

extern bool timeline_is_settled(void);
extern void timeline_settle(void);
extern void timeline_note_fork(void);
extern bool timeline_row_must_skip(TransactionId xmin);
extern int64 timeline_skip(const char *tag, int64 max_id, int32 segment_size);

#endif							/* LEAF_CLUSTER_H */
