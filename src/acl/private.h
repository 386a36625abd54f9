/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ACL_PRIVATE_H
#define LEAF_ACL_PRIVATE_H

#include "nodes/pg_list.h"

#include "acl/acl.h"
#include "store/store.h"

/* ----------
 * The type leaf_role, with which a grant refers to its role (role.c)
 * ----------
 */

/* This is stored on disk. */
typedef struct RoleRef
{
	Oid			id;				/* invalid if no role had the name */
	NameData	name;			/* as it was when the value was made */
} RoleRef;

extern RoleRef *role_ref_make(const char *name);

/* The role that it means today, or InvalidOid */
extern Oid	role_ref_oid(const RoleRef *ref);

/* That role's name, or the one that it awaits; NULL if it has been dropped */
extern const char *role_ref_name(const RoleRef *ref);

/* ----------
 * Reading and writing the rows of leaf_grant (rows.c)
 * ----------
 */

#define Anum_leaf_grant_biz_tag 1
#define Anum_leaf_grant_grantee 2
#define Anum_leaf_grant_granted 3
#define Anum_leaf_grant_parent	4
#define Anum_leaf_grant_role	5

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

/* ----------
 * What a backend remembers of tags' grants (cache.c)
 * ----------
 */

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

	/* From both: OIDs of the tables whose own tag it is */
	bool		own_tables_are_known;
	List	   *own_tables;

	char		tag[FLEXIBLE_ARRAY_MEMBER];
} TagAcl;

/* The pointer is good until the next tag_acl_notice_changes(). */
extern TagAcl *acl_cache_get(const char *tag);

extern void acl_cache_forget_rows(void);

/* Around a search of the catalogs, and the relations that its result rests on */
extern void acl_cache_begin_search(void);
extern void acl_cache_end_search(const List *relids);

/* For a result that a change of any relation can alter */
extern void acl_cache_watch_all(void);

/* A role known to administer tags, or InvalidOid */
extern Oid	acl_cache_administrator;

/* ----------
 * The right to draw that comes with the right to insert (tables.c)
 * ----------
 */

typedef bool (*TableTest) (Oid relid, void *arg);

/* Does a table that passes the test name the tag in a default or a trigger? */
extern bool any_table_names_tag(const char *tag, TableTest test, void *arg);

/*
 * The relations through which a role can insert into a table, that one included;
 * NIL if it cannot.
 */
extern List *insert_path(Oid role, Oid relid);

/* ----------
 * The tag that is a column's own (owner.c)
 * ----------
 */

extern bool table_owns_tag(Oid relid, const char *tag);

/* ----------
 * A Citus worker's copy of its coordinator's grants (coordinator.c)
 * ----------
 */

extern void coordinator_fetch_grants(const char *tag);

#endif							/* LEAF_ACL_PRIVATE_H */
