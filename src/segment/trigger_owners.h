/*-------------------------------------------------------------------------
 *
 * trigger_owners.h
 *	  Keeping other roles' triggers from running as a superuser who edits tags.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TRIGGER_OWNERS_H
#define LEAF_TRIGGER_OWNERS_H

extern void check_trigger_owners(bool deleting);

#endif							/* LEAF_TRIGGER_OWNERS_H */
