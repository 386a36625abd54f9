/*-------------------------------------------------------------------------
 *
 * nextid.h
 *	  Drawing from a tag, for SQL functions other than leaf_next_id().
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_NEXTID_H
#define LEAF_NEXTID_H

#include "fmgr.h"

#include "segment/session.h"

/* Make a tag that a draw found missing, or raise an error.  It is tried once. */
typedef void (*TagCreator) (const char *tag, void *arg);

/*
 * Be leaf_next_id() for the call at hand, checks included.  "function" is its
 * name for messages.  Uses fn_extra.
 */
extern Datum draw_or_create(FunctionCallInfo fcinfo, const char *function, TagCreator create);

/*
 * Draw from one of very many tags, of which a backend remembers only the most
 * recent.  The caller has checked the right to draw.
 */
extern int64 draw_transient(Datum tag, const char *function, TagCreator create, void *arg);

/* Repeat that under the same settings_version; false if the tag is gone. */
extern bool draw_again(SessionTag *session_tag, int64 *id);

/* What the layers above add to all draws but the transient ones */
typedef struct DrawHooks
{
	/*
	 * In each statement; raises settings_version to have the next called
	 * again
	 */
	void		(*notice_changes) (void);

	/* Before the first draw from a tag under each settings_version */
	void		(*before_draw) (const char *tag);

	/*
	 * Bounds the IDs that a write of the tag's row would hide from
	 * before_draw
	 */
	int64		(*highest_unsynced) (const char *tag);

	/* The highest of those IDs, or -1, for an edit that has locked the row */
	int64		(*highest_hidden_by_edit) (const char *tag);

	/* The highest stored ID, or -1, for an edit that starts the tag afresh */
	int64		(*highest_before_start) (const char *tag);
} DrawHooks;

extern DrawHooks draw_hooks;

#endif							/* LEAF_NEXTID_H */
