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

#include "catalog/table.h"

extern void keep_capture_triggers(ResultRelInfo *target);
extern bool trigger_always_fires(Relation relation, const char *name);
extern bool trigger_restore(Relation relation, const char *name, Blocker *blocker);
extern uint64 trigger_version(Oid relid, const char *name);

#endif							/* LEAF_TRIGGERS_H */
