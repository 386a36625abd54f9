/*-------------------------------------------------------------------------
 *
 * distributed.h
 *	  Which tables Citus has divided into shards, and which are the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_DISTRIBUTED_H
#define LEAF_DISTRIBUTED_H

extern bool table_is_distributed(Oid relid);
extern bool table_is_shard(Oid relid);

#endif							/* LEAF_DISTRIBUTED_H */
