/*-------------------------------------------------------------------------
 *
 * private.h
 *	  The checks behind the leaf_health view.
 *
 * People look when something is stuck, so no check waits for a lock on a table
 * or for the network.  What cannot be read at once is left out.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_MONITOR_PRIVATE_H
#define LEAF_MONITOR_PRIVATE_H

#include "nodes/execnodes.h"

#include "schema/schema.h"

/* A row of leaf_health */
typedef struct Problem
{
	const char *check_name;
	bool		is_critical;
	const char *subject;
	const char *problem;		/* worded as an error's message */
	const char *hint;
} Problem;

/* What the checks share */
typedef struct Health
{
	ReturnSetInfo *result;
	List	   *columns;		/* all that have a default */
	bool		is_node;
	bool		is_stripe;
	bool		has_served;
} Health;

/* report.c */
extern void health_report(const Health *health, const Problem *problem);
extern char *qualified_relation_name(Oid relid);
extern char *qualified_column_name(const Column *column);
extern Column *column_in_parent(const Column *column);

/* supply.c */
extern void check_refills(const Health *health);
extern void check_lease(const Health *health);

/* capacity.c */
extern bool is_nearly_full(int64 used, int64 all);
extern void report_nearly_full(const Health *health, int64 used, int64 all, const char *subject, const char *what,
							   const char *hint);
extern void check_layouts(const Health *health);

/* columns.c */
extern void check_columns(const Health *health);

/* topology.c */
extern void check_allocator_is_known(const Health *health);
extern void check_standbys(const Health *health);

/* keys.c */
extern void check_keys(const Health *health);

/* sequences.c */
extern void check_sequences(const Health *health);

/* publication.c */
extern void check_publications(const Health *health);

#endif							/* LEAF_MONITOR_PRIVATE_H */
