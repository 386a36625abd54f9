/*-------------------------------------------------------------------------
 *
 * cache.h
 *	  What a backend remembers of tags' grants.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_ACL_CACHE_H
#define LEAF_TAG_ACL_CACHE_H

#include "nodes/pg_list.h"

typedef struct TagAcl
{
	/* From the tag's rows */
	uint64		rows_version;
	bool		has_rows;
	bool		is_open;
	List	   *roles;			/* OIDs of the grantees */
	List	   *parents;		/* names of the tags whose grants cover it */
	Oid			allowed;		/* a role that passed since they were read */

	/* From the catalogs: this role may insert into a table of that owner. */
	Oid			inserter;
	Oid			table_owner;

	char		tag[FLEXIBLE_ARRAY_MEMBER];
} TagAcl;

/* The pointer is good until the next tag_acl_notice_changes(). */
extern TagAcl *acl_cache_get(const char *tag);

extern void acl_cache_forget_rows(void);

/* Around a search of the catalogs, and the relations that its result rests on */
extern void acl_cache_begin_search(void);
extern void acl_cache_end_search(const List *relids);

/* A role known to administer tags, or InvalidOid */
extern Oid	acl_cache_administrator;

#endif							/* LEAF_TAG_ACL_CACHE_H */
