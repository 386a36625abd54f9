/*-------------------------------------------------------------------------
 *
 * triggers.h
 *	  The triggers on leaf's tables: our own, and those of other tools.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TRIGGERS_H
#define LEAF_TRIGGERS_H

#include "nodes/execnodes.h"

#include "store/table.h"

/* The trigger that calls leaf_keep_greater() */
#define MERGE_TRIGGER "leaf_merge"

/* The constraint that stands in for skipped triggers; see segment/subscriber.c */
#define REPLICATED_CHECK "leaf_replicated"

extern void keep_capture_triggers(ResultRelInfo *target);
extern bool trigger_always_fires(Relation relation, const char *name);
extern bool trigger_restore(Relation relation, const char *name, Blocker *blocker);
extern uint64 trigger_version(Oid relid, const char *name);

#endif							/* LEAF_TRIGGERS_H */
