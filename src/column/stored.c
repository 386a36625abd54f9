/*-------------------------------------------------------------------------
 *
 * stored.c
 *	  The highest ID that users' columns hold.
 *
 * Tables are read as the current user.  A superuser must not read as the table's
 * owner, who may see fewer rows of a foreign table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "catalog/column_type.h"
#include "column/family.h"
#include "column/statement.h"
#include "column/stored.h"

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

/* Values that no generator could produce, such as words or numbers beyond bigint, do not count. */
static int64
highest_in_column(const Column *column)
{
	const char *number = number_expression(column);
	const char *query = psprintf("SELECT floor(greatest(max(%s)::numeric, -1)) FROM %s stored WHERE %s <= 9223372036854775807",
								 number, relation_label(column->relid), number);

	return pg_strtoint64(linitial(run_statement(query)));
}

/* The columns that a query of one of these reads along with it */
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

/*
 * The highest ID in these columns and their children; views store nothing.
 * With row_security off, a policy that would hide rows raises an error instead.
 */
int64
columns_highest_stored(List *columns)
{
	List	   *children = inheriting_columns(columns);
	int			guc_level = NewGUCNestLevel();
	int64		highest = NO_HIGHEST_ID;
	ListCell   *cell;

	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	set_config_option("row_security", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (column->relkind != RELKIND_VIEW && !columns_contain(children, column))
		{
			int64		stored = highest_in_column(column);

			highest = Max(highest, stored);
		}
	}
	AtEOXact_GUC(true, guc_level);
	return highest;
}
