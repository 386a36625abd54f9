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
