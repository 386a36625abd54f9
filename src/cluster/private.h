/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CLUSTER_PRIVATE_H
#define LEAF_CLUSTER_PRIVATE_H

#include "cluster/cluster.h"

/* citus.c */
extern char *citus_coordinator_conninfo(void);

/* subscription.c; a null tag stands for snowflake IDs */
extern bool subscriptions_write_tables(void);
extern Oid	subscribed_table_drawing(const char *tag);

#endif							/* LEAF_CLUSTER_PRIVATE_H */
