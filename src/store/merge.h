/*-------------------------------------------------------------------------
 *
 * merge.h
 *	  Making logical replication and data-only dumps merge into leaf's tables.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_MERGE_H
#define LEAF_MERGE_H

#include "commands/trigger.h"

extern bool applying_replicated_change(void);
extern bool loading_dump(void);
extern void merge_note_trigger(const TriggerData *trigger);
extern bool merge_trigger_has_fired(Oid relid);
extern bool merge_insert(const TriggerData *trigger, AttrNumber rising);

#endif							/* LEAF_MERGE_H */
