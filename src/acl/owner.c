/*-------------------------------------------------------------------------
 *
 * owner.c
 *	  Which tags are a column's own.
 *
 * Anyone can name any tag in a table of their own, and fill that with any IDs.  So
 * a column counts only if its table's owner is entitled to the tag, or if the tag
 * is the column's own.  The latter takes no grant, and so passes to a new owner
 * with the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "utils/acl.h"

#include "acl/private.h"
#include "schema/schema.h"

static bool
is_lasting(const Column *column)
{
	return is_table_kind(column->relkind) && column->relpersistence != RELPERSISTENCE_TEMP;
}

/* A superuser has the privileges of every role, but is not granted the tag by that. */
static bool
owner_is_granted(const TagAcl *acl, const Column *column)
{
	ListCell   *cell;

	foreach(cell, acl->roles)
	{
		if (is_member_of_role_nosuper(column->relowner, lfirst_oid(cell)))
			return true;
	}
	return false;
}

/*
 * The table that the tag is named after, with its children.  There is none if
 * another table has a better claim, as does one that has been renamed.
 */
static List *
find_own_tables(const TagAcl *acl)
{
	List	   *columns = columns_on_tag(acl->tag);
	List	   *family = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (is_lasting(column) && column_owns_tag(column, acl->tag))
			family = list_concat(family, find_all_inheritors(column->relid, NoLock, NULL));
	}
	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (is_lasting(column) && !list_member_oid(family, column->relid) && owner_is_granted(acl, column))
			return NIL;
	}
	return family;
}

/* The caller has called tag_acl_notice_changes(). */
bool
table_owns_tag(Oid relid, const char *tag)
{
	TagAcl	   *acl;

	if (strchr(tag, '.') == NULL)
		return false;

	acl = acl_cache_get(tag);
	if (!acl->own_tables_are_known)
	{
		List	   *tables;
		MemoryContext caller_context;

		acl_cache_watch_all();
		tables = find_own_tables(acl);

		caller_context = MemoryContextSwitchTo(GetMemoryChunkContext(acl));
		list_free(acl->own_tables);
		acl->own_tables = list_copy(tables);
		acl->own_tables_are_known = true;
		MemoryContextSwitchTo(caller_context);
	}
	return list_member_oid(acl->own_tables, relid);
}
