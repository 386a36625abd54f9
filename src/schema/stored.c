/*-------------------------------------------------------------------------
 *
 * stored.c
 *	  The highest ID that users' columns hold.
 *
 * The caller needs the rights that a query would, but only a table whose rows are
 * on other servers gets one; see scan.c.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "schema/schema.h"

/* A number column is left bare, so that its index can be used. */
static char *
number_expression(const Column *column)
{
	ColumnType	type = column_type(column);
	char	   *value = psprintf("stored.%s", quote_identifier(column->name));

	/* Their cast to numeric keeps too few digits. */
	if (type.base == FLOAT4OID || type.base == FLOAT8OID)
		return psprintf("CASE WHEN abs(%s) < 2 ^ 63 THEN floor(%s)::bigint END", value, value);
	if (type.holds_numbers && !type.is_text)
		return value;
	return psprintf("substring(concat(%s) COLLATE \"C\" FROM '^([0-9]{1,19}) *$')::numeric", value);
}

/*
 * The query can run the owner's code, so it runs as the owner.  The owner may see
 * fewer rows, or have no user mapping, so it connects as a view of the reader's
 * would.  Values that no generator could produce do not count.
 */
static int64
highest_by_query(const Column *column, Oid reader)
{
	const char *number = number_expression(column);
	const char *table = quote_qualified_identifier(get_namespace_name(column->relnamespace), get_rel_name(column->relid));
	const char *query = psprintf("SELECT floor(greatest(max(%s)::numeric, -1)) FROM %s%s stored"
								 " WHERE %s <= 9223372036854775807", number,
								 table_is_hypertable(column->relid) ? "" : "ONLY ", table, number);
	SavedUser	caller;
	SPIPlanPtr	plan;
	int64		highest;

	SPI_connect();
	caller = user_switch(reader);
	plan = SPI_prepare(query, 0, NULL);
	plan_check_as_role(plan, reader);
	user_restore(caller);

	caller = user_switch(column->relowner);
	if (SPI_execute_plan(plan, NULL, NULL, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", query);
	highest = pg_strtoint64(SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1));
	user_restore(caller);
	SPI_finish();
	return highest;
}

/* Are its rows elsewhere, or possibly compressed? */
static bool
needs_query(const Column *column)
{
	if (column->relkind == RELKIND_RELATION)
		return table_is_distributed(column->relid) || table_is_hypertable(column->relid);
	return column->relkind == RELKIND_FOREIGN_TABLE;
}

void
search_column(IdSearch *search, const Column *column, Oid reader)
{
	int64		highest;

	if (needs_query(column))
	{
		highest = highest_by_query(column, reader);
		search->highest = Max(search->highest, highest);
	}
	else
		scan_column(search, column);
}

static bool
may_select(const Column *column)
{
	return pg_class_aclcheck(column->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		pg_attribute_aclcheck(column->relid, column->attnum, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

/* With row_security off, a policy that would hide rows raises an error. */
static void
check_readable(const Column *column)
{
	int			guc_level = NewGUCNestLevel();

	set_config_option("row_security", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	check_enable_rls(column->relid, InvalidOid, false);
	AtEOXact_GUC(true, guc_level);

	if (!may_select(column))
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(column->relkind), get_rel_name(column->relid));
}

/* As in a query, the right to read a table covers its children. */
static void
search_with_children(IdSearch *search, Column *column)
{
	List	   *members = column_with_descendants(column, NoLock);
	ListCell   *cell;

	check_readable(column);
	foreach(cell, members)
	{
		const Column *member = lfirst(cell);

		search_column(search, member, may_select(member) ? GetUserId() : member->relowner);
	}
}

/* The columns that are read along with one of these */
static List *
inheriting_columns(const List *columns)
{
	List	   *children = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *parent = lfirst(cell);
		List	   *relids = find_inheritance_children(parent->relid, NoLock);
		ListCell   *relid;

		foreach(relid, relids)
			children = columns_add_named(children, lfirst_oid(relid), parent->name);
	}
	return columns_unique(children);
}

int64
columns_highest_stored(List *columns)
{
	List	   *children = inheriting_columns(columns);
	IdSearch	search = {.highest = NO_HIGHEST_ID};
	ListCell   *cell;

	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);

		if (column->relkind != RELKIND_VIEW && !columns_contain(children, column))
			search_with_children(&search, column);
	}
	search_end(&search);
	return search.highest;
}
