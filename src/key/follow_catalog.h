/*-------------------------------------------------------------------------
 *
 * follow_catalog.h
 *	  Following triggers, as pg_trigger has them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_CATALOG_H
#define LEAF_FOLLOW_CATALOG_H

#include "schema/column.h"

/* A trigger that calls leaf_follow_row(column [, tag]) */
typedef struct FollowTrigger
{
	Oid			oid;
	Oid			relid;
	char	   *name;
	char		enabled;		/* as tgenabled */
	bool		is_clone;		/* made for a partition, from its parent's */
	char	   *column_name;	/* when the trigger was made */
	char	   *tag;			/* NULL for a snowflake column */

	TransactionId xmin;
	uint32		stamp;			/* changes whenever the trigger is altered */
} FollowTrigger;

/* Those of a table, or with InvalidOid of all.  Locks no table. */
extern List *follow_triggers(Oid relid);

extern Column *follow_trigger_column(const FollowTrigger *trigger);
extern Column *follow_column_of(Oid relid, Oid trigger);
extern bool follow_may_act(const Column *column);

#endif							/* LEAF_FOLLOW_CATALOG_H */
