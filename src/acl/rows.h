/*-------------------------------------------------------------------------
 *
 * rows.h
 *	  Reading and writing the rows of leaf_grant.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_ACL_ROWS_H
#define LEAF_TAG_ACL_ROWS_H

#include "nodes/pg_list.h"

#include "store/table.h"
#include "acl/role.h"

#define Anum_leaf_grant_biz_tag 1
#define Anum_leaf_grant_grantee 2
#define Anum_leaf_grant_granted 3
#define Anum_leaf_grant_parent	4
#define Anum_leaf_grant_role	5

#define GRANT_EDIT_TRIGGER "leaf_edit"

/* No role can have this name. */
#define PUBLIC_GRANTEE "public"

typedef struct GrantRow
{
	const char *grantee;
	bool		granted;
	const char *parent;			/* NULL except in the public row of a scope */
	RoleRef		role;
} GrantRow;

extern void grants_check_shape(Relation relation);
extern bool grants_begin(Table *table, LOCKMODE mode, Blocker *blocker);
extern char grants_trigger_state(const Table *table);

/* Lists hold GrantRow pointers. */
extern List *grants_read(const Table *table, const char *tag);
extern void grants_write(Table *table, const char *tag, const List *rows);
extern void grants_delete_of_tags(Table *table);
extern void grants_delete_one(Table *table, const char *tag, const char *grantee);
extern TransactionId grants_writer(const Table *table, const char *tag, bool (*test) (TransactionId));

static inline bool
grant_is_public(const GrantRow *row)
{
	return strcmp(row->grantee, PUBLIC_GRANTEE) == 0;
}

static inline bool
tag_could_be_scope(const char *tag)
{
	return strchr(tag, ':') != NULL;
}

#endif							/* LEAF_TAG_ACL_ROWS_H */
