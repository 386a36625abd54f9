/*-------------------------------------------------------------------------
 *
 * detach.h
 *	  Moving columns from a generator back to a sequence.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_DETACH_H
#define LEAF_DETACH_H

#include "schema/column.h"

typedef struct Detach
{
	Draw		draw;			/* what the columns drew from */
	Column	   *root;			/* the one named, or that of its partitioned
								 * table */
	List	   *columns;		/* sorted */
} Detach;

/* detach.c */
extern List *columns_stop_following(const List *columns);
extern void detach_open(Detach *detach, Oid relid, const char *name);
extern Oid	detach_column(const Detach *detach);

/* new_sequence.c */
extern Oid	sequence_create_for(const List *columns, const Column *preferred, int64 highest);

#endif							/* LEAF_DETACH_H */
