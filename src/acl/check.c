/*-------------------------------------------------------------------------
 *
 * check.c
 *	  Who may draw from a tag.
 *
 * From a closed tag may draw those who are entitled to it: administrators of tags,
 * and members of a role that is granted the tag or a scope's parent.  So may whoever
 * can insert into a table that names the tag, if that table's owner is entitled
 * or the tag is its own.  Anyone can name any tag in a table of their own.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "acl/private.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* Scopes cannot nest deeper than this.  Edited rows could make them a circle. */
#define MAX_DEPTH (MAX_TAG_CHARS / 2)

typedef bool (*RoleTest) (TagAcl *acl, Oid role, int depth);

typedef struct InsertSearch
{
	TagAcl	   *acl;
	Oid			role;
	int			depth;
	Oid			owner;			/* of the table that was found */
	List	   *path;
} InsertSearch;

static bool
administers(Oid role)
{
	if (!OidIsValid(role))
		return false;
	if (role != acl_cache_administrator && alloc_is_writable_by(role))
		acl_cache_administrator = role;
	return role == acl_cache_administrator;
}

/* Where a node is unsure of the parent, each candidate must agree. */
static bool
parents_pass(const TagAcl *acl, RoleTest test, Oid role, int depth)
{
	bool		passed = acl->parents != NIL && depth < MAX_DEPTH;

	for (int i = 0; passed && i < list_length(acl->parents); i++)
		passed = test(acl_cache_get(list_nth(acl->parents, i)), role, depth + 1);
	return passed;
}

static bool
is_granted(TagAcl *acl, Oid role, int depth)
{
	ListCell   *cell;

	foreach(cell, acl->roles)
	{
		if (has_privs_of_role(role, lfirst_oid(cell)))
			return true;
	}
	return parents_pass(acl, is_granted, role, depth);
}

static bool
is_entitled(TagAcl *acl, Oid role, int depth)
{
	return OidIsValid(role) && (is_granted(acl, role, depth) || administers(role));
}

static bool
table_lends_right(Oid relid, void *arg)
{
	InsertSearch *search = arg;

	search->owner = relation_owner(relid);
	if (is_entitled(search->acl, search->owner, search->depth) || table_owns_tag(relid, search->acl->tag))
		search->path = insert_path(search->role, relid);
	return search->path != NIL;
}

static bool
search_tables(TagAcl *acl, Oid role, int depth)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "leaf table search", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	InsertSearch search = {acl, role, depth};
	bool		found;

	acl_cache_begin_search();
	found = any_table_names_tag(acl->tag, table_lends_right, &search);
	acl_cache_end_search(search.path);
	if (found)
	{
		acl->inserter = role;
		acl->table_owner = search.owner;
	}

	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
	return found;
}

/* As if the tag were closed.  What is quick to answer comes first. */
static bool
may_draw(TagAcl *acl, Oid role, int depth)
{
	if (acl->allowed == role ||
		is_entitled(acl, role, depth) ||
		(acl->inserter == role && is_entitled(acl, acl->table_owner, depth)) ||
		parents_pass(acl, may_draw, role, depth) ||
		search_tables(acl, role, depth))
		acl->allowed = role;
	return acl->allowed == role;
}

static bool
caller_inserts_into(Oid relid, void *owner)
{
	if (insert_path(GetUserId(), relid) == NIL)
		return false;
	*(Oid *) owner = relation_owner(relid);
	return OidIsValid(*(Oid *) owner);
}

/*
 * Where a table has changed hands, a grant to the caller would let it insert, but
 * leave the table's triggers without their right.  So the hint is for the owner.
 */
static void
report_denied(const char *tag, bool is_open)
{
	Oid			grantee = GetUserId();
	bool		for_table = any_table_names_tag(tag, caller_inserts_into, &grantee) && grantee != GetUserId();
	const char *call = psprintf("leaf_grant_tag(%s, %s)", quote_literal_cstr(tag),
								quote_literal_cstr(GetUserNameFromId(for_table ? grantee : GetUserId(), false)));

	ereport(ERROR,
			errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for tag \"%s\"", tag),
			for_table ? errdetail("You may insert into a table that names the tag, but its owner has no right to the tag.") :
			is_open ? errdetail("Scoped and gapless draws need a grant even if the tag is open to public.") : 0,
			for_table ? errhint("A role that administers tags can allow it with %s, or for an attached key with leaf_attach_all().", call) :
			errhint("A role that administers tags can allow it with %s.", call));
}

/* A copy that is missing, or that would refuse the draw, may be out of date. */
static TagAcl *
coordinator_acl(const char *tag, bool treat_as_closed)
{
	TagAcl	   *acl = acl_cache_get(tag);

	if (acl->has_rows && ((acl->is_open && !treat_as_closed) || may_draw(acl, GetUserId(), 0)))
		return acl;
	coordinator_fetch_grants(tag);
	acl = acl_cache_get(tag);
	acl->is_open &= acl->has_rows || !RecoveryInProgress();
	return acl;
}

bool
tag_acl_check(const char *tag, bool treat_as_closed)
{
	TagAcl	   *acl;

	tag_acl_notice_changes();
	acl = unlikely(cluster_is_citus_worker()) ? coordinator_acl(tag, treat_as_closed) : acl_cache_get(tag);
	if (acl->is_open && !treat_as_closed)
		return true;
	if (!may_draw(acl, GetUserId(), 0))
		report_denied(tag, acl->is_open);
	return false;
}

/* A tag that is no scope of this parent has rights of its own. */
void
tag_acl_check_scope(const char *parent, const char *scope_tag)
{
	tag_acl_check(parent, true);
	if (GetUserId() != acl_cache_administrator)
		tag_acl_check(scope_tag, false);
}

bool
role_administers_tags(Oid role)
{
	tag_acl_notice_changes();
	return administers(role);
}

bool
tag_acl_granted_by_name(const char *tag, Oid role)
{
	tag_acl_notice_changes();
	return is_granted(acl_cache_get(tag), role, 0);
}

bool
tag_acl_entitles(const char *tag, Oid role)
{
	return role_administers_tags(role) || tag_acl_granted_by_name(tag, role);
}

bool
column_may_raise_tag(const Column *column)
{
	const char *tag = column->draw.tag;

	return tag != NULL && (tag_acl_entitles(tag, column->relowner) || table_owns_tag(column->relid, tag));
}

List *
columns_that_may_raise(const List *columns)
{
	List	   *kept = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (column_may_raise_tag(lfirst(cell)))
			kept = lappend(kept, lfirst(cell));
	}
	return kept;
}
