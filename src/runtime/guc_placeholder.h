/*-------------------------------------------------------------------------
 *
 * guc_placeholder.h
 *	  Noticing that a setting which identifies this node has been lost.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_GUC_PLACEHOLDER_H
#define LEAF_GUC_PLACEHOLDER_H

typedef enum GuardedSetting
{
	GUARDED_WORKER_ID,
	GUARDED_INCREMENT,
	GUARDED_OFFSET,
	GUARDED_ALLOCATOR,
} GuardedSetting;

extern void guard_before_definition(void);
extern void guard_after_definition(void);
extern bool guard_is_intact(GuardedSetting setting, int elevel);

#endif							/* LEAF_GUC_PLACEHOLDER_H */
