/*-------------------------------------------------------------------------
 *
 * follow_statement.h
 *	  What a statement has inserted into followed columns.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_STATEMENT_H
#define LEAF_FOLLOW_STATEMENT_H

/* The IDs that one statement has inserted for one tag */
typedef struct InsertedIds
{
	text	   *tag;			/* NULL for a snowflake column */
	bool		may_skip;		/* may the tag be moved on their account? */
	int64		lowest;
	int64		highest;		/* negative if there are none */
	int64		last;
	uint64		sum;			/* of their id_weight() */
} InsertedIds;

/* A statement is known by its executor's memory, and ends when that is freed. */
extern InsertedIds *statement_ids(MemoryContext executor_memory, const char *tag, bool may_skip);

#endif							/* LEAF_FOLLOW_STATEMENT_H */
