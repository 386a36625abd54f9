/*-------------------------------------------------------------------------
 *
 * coordinator.c
 *	  A Citus worker's copy of its coordinator's grants.
 *
 * Citus copies roles and tables' privileges to its workers, but not the rows of
 * leaf_grant.  So a worker fetches those of a tag before the first draw, before it
 * refuses one, and again with each range.  A copy always has a row for public,
 * which tells an open tag from one of which nothing is known.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/inval.h"

#include "acl/private.h"
#include "request/request.h"

/* A standby has to make do with its primary's copy. */
void
coordinator_fetch_grants(const char *tag)
{
	RequestState state;

	if (!RecoveryInProgress())
		request_run(&state, REQUEST_GRANTS, tag, leaf_refill_timeout, NULL, NULL);
	acl_cache_forget_rows();
}

static GrantRow *
make_row(const char *grantee, bool granted, const char *parent)
{
	GrantRow   *row = palloc(sizeof(GrantRow));

	*row = (GrantRow) {grantee, granted, parent, *role_ref_make(grantee)};
	return row;
}

static List *
rows_for(const TagGrants *grants)
{
	List	   *rows = NIL;
	ListCell   *cell;

	if (!grants->exists)
		return NIL;
	foreach(cell, grants->grantees)
		rows = lappend(rows, make_row(lfirst(cell), true, NULL));
	return lappend(rows, make_row(PUBLIC_GRANTEE, grants->is_open, grants->parent));
}

static bool
same_rows(const List *before, const List *after)
{
	ListCell   *a;
	ListCell   *b;

	forboth(a, before, b, after)
	{
		const GrantRow *old = lfirst(a);
		const GrantRow *new = lfirst(b);

		if (strcmp(old->grantee, new->grantee) != 0 || old->granted != new->granted || old->role.id != new->role.id ||
			strcmp(old->parent ? old->parent : "", new->parent ? new->parent : "") != 0)
			return false;
	}
	return list_length(before) == list_length(after);
}

/* Nobody goes by a copy that is not there, so a first one needs no announcement. */
bool
tag_acl_store_copy(const TagGrants *grants, Blocker *blocker)
{
	Table		table;
	List	   *before;

	if (!tag_acl_lock(grants->tag, blocker) || !grants_begin(&table, RowExclusiveLock, blocker))
		return false;
	before = grants_read(&table, grants->tag);
	grants_write(&table, grants->tag, rows_for(grants));
	if (before != NIL && !same_rows(before, grants_read(&table, grants->tag)))
		CacheInvalidateRelcache(table.relation);
	table_end(&table, NoLock);
	return true;
}
