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

/* The triggers that name a tag, or another with the same hash */
typedef struct TagFollowers
{
	uint32		tag_hash;		/* hash key */
	uint64		stamp;			/* changes when any of them does */
	bool		all_always;		/* are they still ENABLE ALWAYS? */
	bool		miss_rows;		/* does a subscription insert unseen by one? */
	TransactionId newest_xmin;
	List	   *relids;
} TagFollowers;

/*
 * Raises settings_version if a followed table has changed in any way, or may
 * have got rows that its trigger missed.
 */
extern void follow_map_refresh(void);

/* NULL if there are none.  Good until the next refresh. */
extern const TagFollowers *follow_map_find(const char *tag);

#endif							/* LEAF_FOLLOW_MAP_H */
