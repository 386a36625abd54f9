/*-------------------------------------------------------------------------
 *
 * generator.h
 *	  What the snowflake generator tells others.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_GENERATOR_H
#define LEAF_GENERATOR_H

/* What snowflake_next_id() last returned in this process; at first -1 */
extern int64 snowflake_last_id;

#endif							/* LEAF_GENERATOR_H */
