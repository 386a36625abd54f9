/*-------------------------------------------------------------------------
 *
 * role.h
 *	  The type leaf_role, with which a grant refers to its role.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_ACL_ROLE_H
#define LEAF_TAG_ACL_ROLE_H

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

#endif							/* LEAF_TAG_ACL_ROLE_H */
