/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_KEY_PRIVATE_H
#define LEAF_KEY_PRIVATE_H

#include "nodes/pg_list.h"

#include "key/key.h"

/* ----------
 * Which tables follow which tags, as this backend last saw it (follow_map.c)
 * ----------
 */

/* A following trigger that names a tag */
typedef struct Follower
{
	Oid			relid;
	Oid			trigger;
	uint32		tag_hash;
	uint32		stamp;			/* changes whenever the trigger is altered */
	TransactionId xmin;
	bool		fires_always;
	bool		misses_rows;	/* does a subscription insert unseen by it? */
} Follower;

/*
 * Raises cache_version if a followed table has changed in any way, or may
 * have got rows that its trigger missed.
 */
extern void follow_map_refresh(void);

/* The Followers of a tag, and of others with its hash.  Good until the next refresh. */
extern const List *follow_map_find(const char *tag);

/* ----------
 * What is known of a tag's last sync with its followed columns (follow_mark.c)
 * ----------
 */

/* What a buffer keeps of its last sync; all zero if it has had none */
typedef union SyncMark
{
	struct
	{
		uint32		stamp;		/* sum of the followers'; idle ones count
								 * twice */
		TransactionId through;	/* it saw the work of all up to this one */
	};
	uint64		packed;
} SyncMark;

extern SyncMark sync_mark_read(const char *tag);
extern void sync_mark_write(const char *tag, SyncMark mark);
extern void sync_mark_void(const char *tag);

extern TransactionId last_writer_of_tag(const char *tag);
extern TransactionId sync_trusted_through(const char *tag, SyncMark mark);

/* ----------
 * What a statement has inserted into followed columns (follow_statement.c)
 * ----------
 */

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

/* ----------
 * Making lastval() return one of leaf's IDs (follow_lastval.c)
 * ----------
 */

extern void lastval_set(int64 id);

#endif							/* LEAF_KEY_PRIVATE_H */
