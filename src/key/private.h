/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_KEY_PRIVATE_H
#define LEAF_KEY_PRIVATE_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "nodes/pg_list.h"

#include "key/key.h"

/* ----------
 * Following triggers, as pg_trigger has them (follow_catalog.c)
 * ----------
 */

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
	uint64		version;		/* of its row */
} FollowTrigger;

/* Those of a table, or with InvalidOid of all.  Locks no table. */
extern List *follow_triggers(Oid relid);
extern bool follow_triggers_exist(void);

extern FollowTrigger *follow_trigger_from_row(HeapTuple row, TupleDesc desc);
extern Column *follow_trigger_column(const FollowTrigger *trigger);
extern uint64 catalog_row_version(HeapTuple row);

/* ----------
 * Which tables may follow a tag (directory.c)
 * ----------
 */

typedef struct DirectoryEntry
{
	uint32		key;			/* a tag's hash */
	Oid			object;			/* a table, or a domain */
} DirectoryEntry;

typedef struct Directory
{
	int64		built_at;		/* steady time */
	Oid			complete_below; /* it has all catalog rows with lower OIDs */
	int			count;
	DirectoryEntry entries[FLEXIBLE_ARRAY_MEMBER];
} Directory;

extern List *directory_tables(const char *tag, bool *has_domains);

/* ----------
 * The columns that follow a tag (follower.c)
 * ----------
 */

typedef struct Follower
{
	Column	   *column;
	Oid			trigger;
	bool		is_blind;		/* rows may arrive unseen by the trigger */
	uint64		fingerprint;	/* changes if any may have, or may from now on */
} Follower;

/* NULL if the trigger has no column.  That need not be one that may raise its tag. */
extern Follower *follower_of_trigger(const FollowTrigger *trigger);

/* A list of Follower pointers */
extern List *tag_followers(const char *tag);
extern List *columns_of_followers(const List *followers);

/* Raise cache_version if a followed table has changed, or if the other was called. */
extern void followers_notice_changes(void);
extern void followers_check_again(void);

/* ----------
 * Keeping a tag above what its followers hold (reading.c)
 * ----------
 */

extern void reading_raise(const char *tag, uint64 fingerprint, int64 id, bool is_in_buffer);

/* ----------
 * Refusing an ID that would all but use up its key (stray.c)
 * ----------
 */

extern int64 stray_limit(const text *tag);
extern void check_stray_id(const char *tag, int64 id, int64 limit);

/* ----------
 * Columns that this transaction has taken from a tag (removed.c)
 * ----------
 */

extern bool tag_may_regain_columns(const char *tag, const List *columns);

/* ----------
 * What a statement has inserted into followed columns (follow_statement.c)
 * ----------
 */

/* The IDs that one statement has inserted for one tag */
typedef struct InsertedIds
{
	text	   *tag;			/* NULL for a snowflake column */
	bool		may_skip;		/* may the tag be moved on their account? */
	uint64		fingerprint;	/* of their follower, if the tag's row will
								 * not be moved; or 0 */
	int64		highest_passed_over;	/* above the buffer; or negative */
	bool		drew_key;		/* has it called leaf_next_key()? */
	int64		lowest;
	int64		highest;		/* negative if there are none */
	int64		last;
	uint64		sum;			/* of their id_weight() */
} InsertedIds;

/* A statement is known by its executor's memory, and ends when that is freed. */
extern InsertedIds *statement_ids(MemoryContext executor_memory, const text *tag, bool may_skip, uint64 fingerprint);

/* ----------
 * Making lastval() return one of leaf's IDs (follow_lastval.c)
 * ----------
 */

extern void lastval_set(int64 id);

#endif							/* LEAF_KEY_PRIVATE_H */
