/*-------------------------------------------------------------------------
 *
 * tag.h
 *	  What the code for users' columns may ask of a tag.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_H
#define LEAF_TAG_H

#include "store/leaf_alloc.h"

/*
 * These go through the worker, so they leave no lock and survive a rollback,
 * unless this transaction holds the lock on the row or the table.  On a node
 * the allocator does the work.  They check no privilege here.
 */

/* Create a tag unless it exists, and say whether this call did. */
extern bool tag_create_if_missing(const char *tag, const TagSpec *spec);

/* The same without the worker, so that a rollback does undo it */
extern bool tag_create_in_transaction(const char *tag, const TagSpec *spec);

/* On a node: does our login administer tags?  A missing tag's max_id is -1. */
extern bool tag_inspect_on_allocator(const char *tag, int64 *max_id);

/*
 * On a node: have the allocator create or advance a tag, as our login.
 * False if that login does not administer tags.
 */
extern bool tag_advance_on_allocator(const char *tag, const TagSpec *spec);

/*
 * Make all later draws exceed "id", with at most one write.  A missing tag is
 * left alone, and a node skips within its own buffers only.
 */
extern void tag_skip_past(const char *tag, int64 id);

/* The same without a write; false if it takes one. */
extern bool tag_try_skip_past(const char *tag, int64 id);

/* Return the unused IDs to the row, if that is safe.  Call before locking it. */
extern void tag_give_back(const char *tag);

/* The lowest ID that a tag could still hand out here; NO_ID if it has none. */
extern int64 tag_lowest_unused(const char *tag);
extern int64 tag_lowest_buffered(const char *tag);

/* Lock a tag's row and return its max_id, or -1 if there is no such tag. */
extern int64 tag_lock(const char *tag);

/* Has this database had IDs of the tag from an allocator? */
extern bool tag_has_floor(const char *tag);

/* Is this a node or a stripe, or has it ever served a node? */
extern bool database_is_shared(void);

#endif							/* LEAF_TAG_H */
