/*-------------------------------------------------------------------------
 *
 * bulk.h
 *	  Attaching or detaching many columns, going on past those that are refused.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BULK_H
#define LEAF_BULK_H

#include "fmgr.h"

#include "schema/column.h"

/* The work on one column.  The action fills in the rest as soon as it can. */
typedef struct BulkStep
{
	Column	   *column;
	List	   *family;			/* sorted; all of it shares the outcome */
	const char *tag;
	const char *outcome;		/* NULL if there was nothing to do */
	const char *detail;
} BulkStep;

/* It refuses a column by raising an error. */
typedef void (*BulkAction) (BulkStep *step, const void *arg);

extern void bulk_run(FunctionCallInfo fcinfo, const List *columns, BulkAction action, const void *arg, bool dry_run);

#endif							/* LEAF_BULK_H */
