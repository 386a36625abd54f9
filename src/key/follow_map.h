/*-------------------------------------------------------------------------
 *
 * follow_map.h
 *	  Which tables follow which tags, as this backend last saw it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_MAP_H
#define LEAF_FOLLOW_MAP_H

#include "nodes/pg_list.h"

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
 * Raises settings_version if a followed table has changed in any way, or may
 * have got rows that its trigger missed.
 */
extern void follow_map_refresh(void);

/* The Followers of a tag, and of others with its hash.  Good until the next refresh. */
extern const List *follow_map_find(const char *tag);

#endif							/* LEAF_FOLLOW_MAP_H */
