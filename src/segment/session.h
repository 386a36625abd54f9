/*-------------------------------------------------------------------------
 *
 * session.h
 *	  What a backend remembers of each tag that it draws from.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SESSION_H
#define LEAF_SESSION_H

#include "segment/buffer.h"

typedef struct Handle
{
	Claim		claim;
	int64		last_id;		/* NO_ID before the first draw */
	uint64		source_id;		/* the source under which the claim was made */
	int			length;
	char		tag[FLEXIBLE_ARRAY_MEMBER];
} Handle;

/* The pointer is good for as long as settings_version stays the same. */
extern Handle *handle_for_tag(Datum tag);

extern bool handle_tag_is_gone(const Handle *handle);

#endif							/* LEAF_SESSION_H */
