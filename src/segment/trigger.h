/*-------------------------------------------------------------------------
 *
 * trigger.h
 *	  Applying edits of leaf_alloc to the buffered IDs.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TRIGGER_H
#define LEAF_TRIGGER_H

extern void edit_forget_all_tags(void);
extern bool edit_restart_tag(const char *tag, int64 start);

#endif							/* LEAF_TRIGGER_H */
