/*-------------------------------------------------------------------------
 *
 * family.c
 *	  Finding and locking the columns that change together.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "runtime/runtime.h"
#include "schema/schema.h"

/* For a function whose first arguments are a table and a column */
void
check_column_arguments(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table and column must not be null"));
}

void
check_is_table(Oid relid)
{
	char		relkind = get_rel_relkind(relid);

	if (relkind == '\0')
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	if (!is_table_kind(relkind))
		ereport(ERROR,
				errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s is not a table", relation_label(relid)),
				errhint("Name the table that stores the IDs."));
}

/*
 * A snapshot that outlasts the wait for a lock would hide the rows that the
 * lock's last holder committed.
 */
void
check_read_committed(const char *action)
{
	if (IsolationUsesXactSnapshot())
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot %s at isolation level %s",
					   action, IsolationIsSerializable() ? "SERIALIZABLE" : "REPEATABLE READ"),
				errdetail("The transaction's snapshot could hide IDs that are already stored."),
				errhint("Start the transaction with BEGIN ISOLATION LEVEL READ COMMITTED."));
}

/* A table that is no partition is its own root. */
Oid
partition_root(Oid relid)
{
	List	   *ancestors = get_rel_relispartition(relid) || table_is_chunk(relid) ? get_partition_ancestors(relid) : NIL;

	return ancestors != NIL ? llast_oid(ancestors) : relid;
}

/* These OIDs and those of all partitions below them, each once.  Locks no table. */
List *
tables_with_partitions(const List *relids)
{
	List	   *all = list_copy(relids);
	ListCell   *cell;

	foreach(cell, relids)
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_PARTITIONED_TABLE)
			all = list_concat(all, find_all_inheritors(lfirst_oid(cell), NoLock, NULL));
	}
	list_sort(all, list_oid_cmp);
	list_deduplicate_oid(all);
	return all;
}

/* A column, and the same of each partition and inheritance child below it */
List *
column_with_descendants(const Column *column, LOCKMODE mode)
{
	List	   *relids = find_all_inheritors(column->relid, mode, NULL);
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, relids)
		columns = columns_add_named(columns, lfirst_oid(cell), column->name);
	return columns;
}

/* These columns, read afresh throughout their partitioned tables and inheritance children */
List *
columns_with_children(const List *columns)
{
	List	   *roots = NIL;
	List	   *family = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		roots = columns_add_named(roots, partition_root(column->relid), column->name);
	}

	roots = columns_unique(roots);
	foreach(cell, roots)
		family = list_concat(family, column_with_descendants(lfirst(cell), NoLock));
	return columns_unique(family);
}

static void
check_owner(Oid relid)
{
	Oid			owner = relation_owner(relid);

	if (OidIsValid(owner) && !has_privs_of_role(GetUserId(), owner))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of table %s", relation_label(relid)),
				errhint("Run this as a member of role %s.", quote_identifier(GetUserNameFromId(owner, false))));
}

/* Checking first keeps a stranger from queueing for the lock. */
static void
lock_own_table(Oid relid, LOCKMODE mode)
{
	check_owner(relid);
	LockRelationOid(relid, mode);
	check_owner(relid);
}

/* Partitions come after their tables, as they do for an insert. */
static void
lock_own_tables(const List *columns, LOCKMODE mode)
{
	ListCell   *cell;

	for (int partitions = 0; partitions <= 1; partitions++)
	{
		foreach(cell, columns)
		{
			const Column *column = lfirst(cell);

			if (column->relispartition == partitions)
				lock_own_table(column->relid, mode);
		}
	}
}

/* Check and lock a column of one of the caller's tables. */
Column *
column_open(Oid relid, const char *name, LOCKMODE mode)
{
	Column	   *column;

	lock_own_table(relid, mode);
	check_is_table(relid);

	if ((column = column_named(relid, name)) != NULL)
		return column;
	if (get_attnum(relid, name) > 0)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary tables of other sessions"));
	ereport(ERROR,
			errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of table %s does not exist", name, relation_label(relid)),
			errhint("Give the name as it is stored: case counts, and it takes no double quotes."));
}

/* The same for attach and detach, to which a partition stands for its whole table */
Column *
family_open(Oid relid, const char *name, LOCKMODE mode)
{
	Column	   *column;

	check_is_table(relid);
	check_read_committed("attach or detach a column");
	column = column_open(partition_root(relid), name, mode);
	check_is_table(relid);
	return column;
}

static bool
contains_all(const List *sorted, const List *columns)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (!columns_contain(sorted, lfirst(cell)))
			return false;
	}
	return true;
}

/*
 * Lock and return the family of a column from family_open().  Until a table is
 * locked its defaults can change, so look again after each round.
 */
List *
family_lock(Column *root, FamilyFinder find, const void *arg, LOCKMODE mode)
{
	List	   *locked = list_make1(root);

	for (;;)
	{
		List	   *family = columns_unique(find(locked, arg));

		if (contains_all(locked, family))
			return family;
		lock_own_tables(family, mode);
		locked = family;
	}
}
