/*-------------------------------------------------------------------------
 *
 * join.h
 *	  What joining and leaving an allocator share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_JOIN_H
#define LEAF_JOIN_H

#include "fmgr.h"
#include "nodes/pg_list.h"

#include "store/store.h"

/* ----------
 * Handing tags from one source to another (join_tags.c)
 * ----------
 */

#define NO_SUCH_TAG INT64CONST(-1)

/* What this database knows of a tag */
typedef struct Handover
{
	const char *tag;
	TagRow		row;			/* max_id is above all that it has used */
	int64		floor;			/* 0 unless an allocator has had the tag */
	const char *parent;			/* NULL unless it is a scope */
	bool		is_closed;

	int64		found;			/* the new source's max_id before, or
								 * NO_SUCH_TAG */
} Handover;

/* Lists hold Handover pointers. */
extern List *handover_read_columns(void);
extern List *handover_complete(List *of_columns);
extern int64 handover_accept(const Handover *handover);

/* ----------
 * What a joining database says to its allocator (join_allocator.c)
 * ----------
 */

extern void join_check_allocator(const char *conninfo);
extern void join_send_tags(const char *conninfo, const List *handovers);

/* ----------
 * The steps that a join and a leave have in common (join_steps.c)
 * ----------
 */

extern void change_prepare(FunctionCallInfo fcinfo, const char *function);
extern void change_adopt_setting(const char *name, const char *value);
extern void change_begin(void);
extern void change_store_setting(FunctionCallInfo fcinfo, const char *name, const char *value);
extern void change_report_tag(FunctionCallInfo fcinfo, const Handover *handover);
extern void change_report(FunctionCallInfo fcinfo, const char *subject, const char *action);

#endif							/* LEAF_JOIN_H */
