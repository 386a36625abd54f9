/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLUSTER_PRIVATE_H
#define LEAF_CLUSTER_PRIVATE_H

#include "cluster/cluster.h"

static inline void
refusal_report(const Refusal *refusal)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg_internal("%s", refusal->message),
			errdetail_internal("%s", refusal->detail),
			errhint("%s", refusal->hint));
}

/* citus.c */
extern const Refusal *citus_refusal(void);
extern char *citus_coordinator_conninfo(void);

/* subscription.c */
typedef enum DrawSource
{
	FROM_TAG,
	FROM_SCOPE,
	FROM_COUNTER,
	FROM_CLOCK,
} DrawSource;

extern bool subscriptions_write_tables(void);
extern Oid	subscribed_table_drawing(DrawSource source, const char *tag);

/* source.c */
extern uint64 source_digest(const Source *source, uint64 allocator);

/* mark.c */
extern void mark_check_not_changing(void);

/*
 * Call before reading leaf.allocator or leaf.worker_id.  This takes up what a
 * join or a leave has stored for the database, and then raises cache_version.
 * The result is for mark_admits().
 */
extern uint64 mark_notice_changes(void);

#endif							/* LEAF_CLUSTER_PRIVATE_H */
