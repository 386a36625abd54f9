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
 * This database's place in a Citus cluster (citus.c)
 * ----------
 */

typedef enum CitusPlace
{
	CITUS_ABSENT,				/* the extension is not in this database */
	CITUS_SINGLE_NODE,
	CITUS_COORDINATOR,			/* that has workers */
	CITUS_WORKER,
} CitusPlace;

extern CitusPlace citus_place(void);
extern Oid	citus_owner(void);

static inline bool
citus_is_installed(void)
{
	return citus_place() != CITUS_ABSENT;
}

/* ----------
 * What this database is, and whether it may draw (role.c)
 * ----------
 */

/* It is the first of these that fits. */
typedef enum ClusterRole
{
	CLUSTER_NODE,				/* leaf.allocator is set, be it to itself */
	CLUSTER_STRIPE,
	CLUSTER_CITUS_WORKER,		/* a node of its coordinator */
	CLUSTER_CITUS_COORDINATOR,	/* the allocator of its workers */
	CLUSTER_STRAY_NODE,			/* marked as a node, without leaf.allocator */
	CLUSTER_SUBSCRIBER,			/* that has not itself served a node */
	CLUSTER_ALLOCATOR,			/* it, or its original, has served one */
	CLUSTER_ALONE,
} ClusterRole;

/* Why no IDs can be had, in the words of an error */
typedef struct Refusal
{
	const char *message;
	const char *detail;
	const char *hint;
} Refusal;

extern ClusterRole cluster_role(void);
extern const Refusal *cluster_refusal(void);

/* Is it CLUSTER_NODE or CLUSTER_CITUS_WORKER?  This is quicker to find out. */
extern bool cluster_has_allocator(void);

/* Likewise for the second alone */
extern bool cluster_is_citus_worker(void);

/* May other databases hand out IDs of our tags?  A node of itself counts. */
extern bool cluster_is_shared(void);

/* Call before drawing, and again whenever cache_version has risen. */
extern void cluster_check_draw(const char *tag);
extern void cluster_check_counting(const text *tag);

/* Before administering tags */
extern void cluster_check_not_stray(void);
extern void cluster_check_not_citus_worker(void);

/* ----------
 * Where this connection's IDs come from (source.c)
 * ----------
 */

/* Where a connection's segments come from */
typedef struct Source
{
	uint64		id;				/* digest of the next three */
	uint64		allocator_id;	/* stands for cluster_allocator(); 0 if none */
	Stripe		stripe;
	bool		on_standby;
	bool		is_citus_worker;	/* the allocator is its coordinator */
	uint64		mark_changes;	/* for mark_admits() */
} Source;

/* Assumed until cluster_notice_promotion() has looked. */
extern bool cluster_on_standby;

extern const Source *cluster_source(void);
extern const char *cluster_allocator(void);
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
extern int64 timeline_skipped_max_id(const char *tag, int64 max_id, int32 segment_size, int64 capacity);

/* ----------
 * The lasting mark of a node, and changing it while clients draw (mark.c)
 * ----------
 */

/* This first takes up the settings that a join or a leave has stored. */
extern bool database_is_marked(void);

/* For the worker, in the transaction that serves a request */
extern bool mark_admits(uint64 changes);
extern void mark_as_node(void);

/* For a join or a leave, in this order */
extern void mark_prepare_change(void);
extern void mark_begin_change(void);
extern void mark_write(bool is_node);
extern void mark_finish_change(void);

#endif							/* LEAF_CLUSTER_H */
