/*-------------------------------------------------------------------------
 *
 * admin.h
 *	  Tag administration, in the caller's transaction and with its rights.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ADMIN_H
#define LEAF_ADMIN_H

#include "segment/tag.h"

/*
 * Check that the caller may administer tags, and say whether they live on an
 * allocator, which is an error unless node_ok.
 */
extern bool admin_begin(bool node_ok);
extern void admin_begin_edit(bool deleting);
extern void admin_check_caller(void);

/* False if the tag exists.  "description" may be NULL. */
extern bool admin_create_tag(const char *tag, const TagSpec *spec, const char *description);

/* These raise an error if it does not. */
extern void admin_advance_tag(const char *tag, int64 at_least);
extern void admin_restart_tag(const char *tag, int64 start);

#endif							/* LEAF_ADMIN_H */
