/*-------------------------------------------------------------------------
 *
 * edit.c
 *	  Changing a tag's grants.
 *
 * Our writes do not fire the table's trigger, so each announces itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "acl/private.h"
#include "cluster/cluster.h"
#include "store/store.h"

/* The rows of one tag, on their way back to the table */
typedef struct Edit
{
	Table		table;
	const char *tag;
	List	   *rows;
} Edit;

static bool
is_running_elsewhere(TransactionId xid)
{
	return !TransactionIdIsCurrentTransactionId(xid) && TransactionIdIsInProgress(xid);
}

/*
 * Editors of one tag take turns.  A lock on each tag until the commit could fill
 * the lock table, so they wait for the writers of its rows instead.  One lock for
 * all tags covers the time from that look to their own write.
 */
static void
take_turn(Table *table, const char *tag)
{
	Oid			relid = RelationGetRelid(table->relation);

	for (;;)
	{
		TransactionId writer;

		LockDatabaseObject(RelationRelationId, relid, 0, ExclusiveLock);
		writer = grants_writer(table, tag, is_running_elsewhere);
		if (!TransactionIdIsValid(writer))
			break;
		UnlockDatabaseObject(RelationRelationId, relid, 0, ExclusiveLock);
		XactLockTableWait(writer, NULL, NULL, XLTW_None);
	}
	table_refresh_snapshot(table);
}

/*
 * Make every connection read the table again.  One message for each
 * subtransaction tells the others of its commit, and us of its rollback.
 */
static void
announce_change(const Table *table)
{
	static FullTransactionId announced;

	acl_cache_forget_rows();
	if (FullTransactionIdEquals(announced, GetCurrentFullTransactionId()))
		return;
	CacheInvalidateRelcache(table->relation);
	GetCurrentCommandId(true);
	CommandCounterIncrement();
	announced = GetCurrentFullTransactionId();
}

/* While it is an ordinary trigger, every statement that draws reads the table. */
void
tag_acl_restore_trigger(void)
{
	Table		table;
	Blocker		blocker;

	if (!grants_begin(&table, RowExclusiveLock, &blocker))
		return;
	if (grants_trigger_state(&table) == TRIGGER_FIRES_ON_ORIGIN)
		trigger_restore(table.relation, GRANT_EDIT_TRIGGER, &blocker);
	table_end(&table, NoLock);
}

static GrantRow *
find_grantee(const List *rows, const char *grantee)
{
	ListCell   *cell;

	foreach(cell, rows)
	{
		if (strcmp(((GrantRow *) lfirst(cell))->grantee, grantee) == 0)
			return lfirst(cell);
	}
	return NULL;
}

/*
 * Rename and drop rows as their roles have been, which frees the old names.  Of
 * two that have come to mean one role, a grant stays.
 */
static List *
with_present_names(const List *rows)
{
	List	   *kept = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		GrantRow   *row = lfirst(cell);
		GrantRow   *twin;

		if ((row->grantee = role_ref_name(&row->role)) == NULL)
			continue;
		row->role = *role_ref_make(row->grantee);
		if ((twin = find_grantee(kept, row->grantee)) != NULL)
			twin->granted |= row->granted;
		else
			kept = lappend(kept, row);
	}
	return kept;
}

static bool
begin_edit(Edit *edit, const char *tag)
{
	if (!grants_begin(&edit->table, RowExclusiveLock, NULL))
		return false;
	take_turn(&edit->table, tag);
	edit->tag = tag;
	edit->rows = with_present_names(grants_read(&edit->table, tag));
	return true;
}

static void
end_edit(Edit *edit, bool announce)
{
	grants_write(&edit->table, edit->tag, edit->rows);
	UnlockDatabaseObject(RelationRelationId, RelationGetRelid(edit->table.relation), 0, ExclusiveLock);
	if (announce)
		announce_change(&edit->table);
	table_end(&edit->table, NoLock);
}

/* The row of a role or of public, made if there is none. */
static GrantRow *
row_for(Edit *edit, Oid role)
{
	const char *name = role == ACL_ID_PUBLIC ? PUBLIC_GRANTEE : GetUserNameFromId(role, false);
	GrantRow   *row;

	if ((row = find_grantee(edit->rows, name)) == NULL)
	{
		row = palloc(sizeof(GrantRow));
		*row = (GrantRow) {.grantee = name, .role = *role_ref_make(name)};
		edit->rows = lappend(edit->rows, row);
	}
	return row;
}

static void
set_granted(const char *tag, Oid role, bool granted)
{
	Edit		edit;
	GrantRow   *row;

	if (!begin_edit(&edit, tag))
		return;
	row = row_for(&edit, role);
	row->granted = granted;

	/* Keep no row that says what goes without saying; a node may guess wrong. */
	if (role == ACL_ID_PUBLIC ? granted && row->parent == NULL && !tag_could_be_scope(tag) : !granted)
		edit.rows = list_delete_ptr(edit.rows, row);
	end_edit(&edit, true);
}

void
tag_acl_grant(const char *tag, Oid role)
{
	set_granted(tag, role, true);
}

void
tag_acl_revoke(const char *tag, Oid role)
{
	set_granted(tag, role, false);
}

bool
tag_acl_revoke_missing(const char *tag, const char *role)
{
	Edit		edit;
	GrantRow   *row;

	if (!begin_edit(&edit, tag))
		return false;
	row = find_grantee(edit.rows, role);
	if (row != NULL && OidIsValid(row->role.id))
		row = NULL;
	edit.rows = list_delete_ptr(edit.rows, row);
	end_edit(&edit, true);
	return row != NULL;
}

void
tag_acl_close(const char *tag, const List *grantees)
{
	Edit		edit;
	ListCell   *cell;

	if (!begin_edit(&edit, tag))
		return;
	row_for(&edit, ACL_ID_PUBLIC)->granted = false;
	foreach(cell, grantees)
		row_for(&edit, lfirst_oid(cell))->granted = true;
	end_edit(&edit, true);
}

/*
 * Scopes come by the million, so the worker does not announce them.  It need
 * not: no connection keeps what it found for a scope that did not exist, except
 * on a node, and the removal of an earlier tag of that name was announced.
 */
static void
create_scope(const char *tag, const char *parent)
{
	Edit		edit;

	if (!begin_edit(&edit, tag))
		return;
	row_for(&edit, ACL_ID_PUBLIC)->parent = parent;
	end_edit(&edit, MyBackendType != B_BG_WORKER || cluster_has_allocator());
}

void
tag_acl_created(const char *tag, Oid grantee, const char *parent)
{
	if (parent != NULL)
		create_scope(tag, parent);
	else if (OidIsValid(grantee))
		tag_acl_close(tag, list_make1_oid(grantee));
}

/* Lock the table for tag_acl_created(), or describe the obstacle. */
bool
tag_acl_lock(const char *tag, Blocker *blocker)
{
	Table		table;
	TransactionId writer;

	if (!grants_begin(&table, RowExclusiveLock, blocker))
		return !OidIsValid(extension_relid("leaf_grant", true));
	writer = grants_writer(&table, tag, is_running_elsewhere);
	table_end(&table, NoLock);

	if (TransactionIdIsValid(writer))
		*blocker = (Blocker) {.xid = writer};
	return !TransactionIdIsValid(writer);
}

/* Does this transaction keep the worker from a tag's rows? */
bool
tag_acl_is_held(const char *tag)
{
	Table		table;
	bool		held;

	if (!grants_begin(&table, AccessShareLock, NULL))
		return false;
	held = CheckRelationLockedByMe(table.relation, ShareLock, true) ||
		TransactionIdIsValid(grants_writer(&table, tag, TransactionIdIsCurrentTransactionId));
	table_end(&table, AccessShareLock);
	return held;
}

/*
 * Take the rows of a tag that is leaving leaf_alloc.  Where there is an allocator
 * it may live on there, so only a scope loses them.
 */
static List *
take_rows(const char *tag)
{
	Edit		edit;
	List	   *rows;
	const GrantRow *public_row;

	if (!begin_edit(&edit, tag))
		return NIL;
	rows = edit.rows;
	public_row = find_grantee(rows, PUBLIC_GRANTEE);
	if (!cluster_has_allocator() || (public_row != NULL && public_row->parent != NULL))
		edit.rows = NIL;
	end_edit(&edit, rows != NIL || tag_could_be_scope(tag));
	return rows;
}

/* When "a:1" becomes "b:1" its parent becomes "b".  Otherwise that stays. */
static const char *
parent_after_rename(const char *parent, const char *old_tag, const char *new_tag)
{
	const char *scope;
	int			length;

	if (strncmp(old_tag, parent, strlen(parent)) != 0)
		return parent;
	scope = old_tag + strlen(parent);
	length = (int) strlen(new_tag) - (int) strlen(scope);
	return scope[0] == ':' && length > 0 && strcmp(new_tag + length, scope) == 0 ? pnstrdup(new_tag, length) : parent;
}

/*
 * A tag without rows leaves those of its new name alone.  On a subscriber they
 * are its own, which the publisher moved a moment earlier.
 */
void
tag_acl_renamed(const char *old_tag, const char *new_tag)
{
	List	   *rows = take_rows(old_tag);
	GrantRow   *public_row = find_grantee(rows, PUBLIC_GRANTEE);
	Edit		edit;

	if (rows == NIL || !begin_edit(&edit, new_tag))
		return;
	if (public_row != NULL && public_row->parent != NULL)
		public_row->parent = parent_after_rename(public_row->parent, old_tag, new_tag);
	edit.rows = rows;
	end_edit(&edit, true);
}

void
tag_acl_dropped(const char *tag)
{
	take_rows(tag);
}

/* Call before the rows go.  The grants of counters, which have none, stay. */
void
tag_acl_truncated(void)
{
	Table		table;

	if (cluster_has_allocator() || !grants_begin(&table, RowExclusiveLock, NULL))
		return;
	grants_delete_of_tags(&table);
	announce_change(&table);
	table_end(&table, NoLock);
}
