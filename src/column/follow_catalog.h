/*-------------------------------------------------------------------------
 *
 * follow_catalog.h
 *	  Following triggers, as pg_trigger has them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_CATALOG_H
#define LEAF_FOLLOW_CATALOG_H

#include "catalog/column_default.h"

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
	uint64		stamp;			/* changes whenever the trigger is altered */
} FollowTrigger;

/* Invalid if the catalog is too old to have it */
extern Oid	follow_function_oid(void);

/* Those of a table, or with InvalidOid of all.  Locks no table. */
extern List *follow_triggers(Oid relid);

extern Column *follow_trigger_column(const FollowTrigger *trigger);
extern bool follow_may_act(const Column *column);
extern Column *column_named(Oid relid, const char *name);
extern bool draws_from(const Column *column, const char *tag);

#endif							/* LEAF_FOLLOW_CATALOG_H */
