/*-------------------------------------------------------------------------
 *
 * acl.h
 *	  Who may draw from a tag.
 *
 * A tag is open until a row of leaf_grant closes it.  Once the extension is
 * gone every tag is open, and nothing here writes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ACL_H
#define LEAF_ACL_H

#include "fmgr.h"
#include "utils/memutils.h"

#include "request/request.h"
#include "schema/schema.h"
#include "store/store.h"

#define GRANT_EDIT_TRIGGER "leaf_edit"

/* No role can have this name. */
#define PUBLIC_GRANTEE "public"

/*
 * Checks, in check.c.  They are cheap when repeated, and leave no lock.  They
 * can raise cache_version, so check before looking up a SessionTag.
 */

/* Raise 42501 unless the current role may draw.  True if any role may. */
extern bool tag_acl_check(const char *tag, bool treat_as_closed);

/* The same for a scoped draw; "scope_tag" is the whole of "parent:scope". */
extern void tag_acl_check_scope(const char *parent, const char *scope_tag);

extern bool role_administers_tags(Oid role);

/* Is the role a member of a grantee?  A grant to public does not count. */
extern bool tag_acl_granted_by_name(const char *tag, Oid role);

/* Either of those two: the right that the owner of a table needs */
extern bool tag_acl_entitles(const char *tag, Oid role);

/*
 * Raise cache_version if any answer above may have changed.  Whoever keeps an
 * answer must call this in each statement before relying on it.
 */
extern void tag_acl_notice_changes(void);

/* Have its next call free what this backend remembers of grants. */
extern void tag_acl_forget(void);

/*
 * Is once enough for a call site?  Most last for one statement, but PL/pgSQL
 * keeps its simple expressions to the end of the transaction, or of a DO block.
 */
static inline bool
tag_acl_check_lasts(const FmgrInfo *flinfo)
{
	const MemoryContextData *owner = flinfo->fn_mcxt->parent;

	return owner != TopTransactionContext && (owner == NULL || strcmp(owner->name, "SPI Proc") != 0);
}

/*
 * Which columns may raise or size their tag; owner.c says why
 */

extern bool column_may_raise_tag(const Column *column);
extern List *columns_that_may_raise(const List *columns);

/*
 * Changes, in edit.c.  They check no privilege.
 */

/* Grant or revoke.  ACL_ID_PUBLIC opens or closes the tag. */
extern void tag_acl_grant(const char *tag, Oid role);
extern void tag_acl_revoke(const char *tag, Oid role);

/* Revoke what a role that no longer exists was granted; false if nothing. */
extern bool tag_acl_revoke_missing(const char *tag, const char *role);

/* Close a tag, and grant it to a list of OIDs. */
extern void tag_acl_close(const char *tag, const List *grantees);

/*
 * Call in the transaction that creates a tag unasked, with a valid grantee for
 * a key or a parent for a scope.  With neither, the tag stays as it is.
 *
 * The worker, which must not wait, calls tag_acl_lock() first, and a backend
 * does not ask it for a tag of which tag_acl_is_held().
 */
extern void tag_acl_created(const char *tag, Oid grantee, const char *parent);
extern bool tag_acl_lock(const char *tag, Blocker *blocker);
extern bool tag_acl_is_held(const char *tag);

/* Make the table's trigger ENABLE ALWAYS again, unless that takes a wait. */
extern void tag_acl_restore_trigger(void);

/* For a Citus worker, in coordinator.c.  False if it would have to wait. */
extern bool tag_acl_store_copy(const TagGrants *grants, Blocker *blocker);

/* For the triggers of leaf_alloc */
extern void tag_acl_renamed(const char *old_tag, const char *new_tag);
extern void tag_acl_dropped(const char *tag);
extern void tag_acl_truncated(void);

#endif							/* LEAF_ACL_H */
