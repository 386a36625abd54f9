/*-------------------------------------------------------------------------
 *
 * attach.h
 *	  Making a generator the default of a column and its family.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ATTACH_H
#define LEAF_ATTACH_H

#include "fmgr.h"

#include "schema/column.h"

typedef struct Attach
{
	/* What is asked; a NULL tag is replaced by the one chosen */
	Draw		draw;
	bool		on_node;
	bool		is_bulk;		/* refuse what would only be warned of */
	bool		dry_run;		/* check, with weak locks, and change nothing */

	/* Filled in as the work goes on */
	Column	   *root;			/* the one named, or that of its partitioned
								 * table */
	List	   *columns;		/* sorted, and as they were before */
	List	   *sequences;
	List	   *sequence_users; /* OIDs of roles */
	bool		tag_is_new;		/* in this database */
} Attach;

static inline LOCKMODE
attach_lock_mode(const Attach *attach)
{
	return attach->dry_run ? AccessShareLock : AccessExclusiveLock;
}

/* attach.c */
extern Draw attach_read_draw(FunctionCallInfo fcinfo, int generator_arg, int tag_arg, int layout_arg);
extern void attach_open(Attach *attach, Oid relid, const char *name);
extern void attach_column(Attach *attach);

/* checks.c */
extern void attach_check_types(const Attach *attach);
extern void attach_check_outside_extensions(const Attach *attach);
extern void attach_check_sequence_rights(const Attach *attach);
extern void attach_check_width(const Attach *attach);
extern void attach_check_layout_ahead(const Layout *layout, int64 highest);

/* losses.c */
extern void attach_report_defaults(const Attach *attach);
extern void attach_report_sequence(const Attach *attach, Oid sequence);

/* tag.c */
extern void attach_prepare_tag(Attach *attach, int64 highest);

#endif							/* LEAF_ATTACH_H */
