/*-------------------------------------------------------------------------
 *
 * trigger.h
 *	  Applying edits of leaf_alloc to the buffered IDs.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TRIGGER_H
#define LEAF_TRIGGER_H

extern void edit_discard_tag(const char *tag);
extern void edit_forget_tag(const char *tag);
extern void edit_forget_all_tags(void);
extern void edit_reset_new_tag(const char *tag);
extern void edit_allow_restart(const char *tag);

#endif							/* LEAF_TRIGGER_H */
