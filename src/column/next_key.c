/*-------------------------------------------------------------------------
 *
 * next_key.c
 *	  leaf_next_key(): a draw whose tag appears when it is missing.
 *
 * A schema-only dump restores a table's default but not its tag.  Whoever inserts
 * first then makes the tag, with no privilege of their own: the right comes from
 * the table's owner, who wrote the default.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/rls.h"

#include "catalog/tag_acl.h"
#include "column/catch_up.h"
#include "column/family.h"
#include "column/follow.h"
#include "column/follow_scan.h"
#include "segment/nextid.h"
#include "segment/tag.h"

PG_FUNCTION_INFO_V1(leaf_next_key);

static void
refuse(const char *tag, const char *reason, const char *hint)
{
	ereport(ERROR,
			errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("tag \"%s\" does not exist", tag),
			errdetail_internal("%s", reason),
			errhint("%s", hint));
}

static bool
is_lasting_key(const Column *column)
{
	return column->draw.is_key && column->relpersistence != RELPERSISTENCE_TEMP && column->relkind != RELKIND_VIEW;
}

/*
 * The role for whom a tag is made, or an error.  One whose column gave the tag
 * its name comes first: an administrator needs no grant.
 */
static Oid
choose_grantee(const char *tag, List *columns)
{
	Oid			administrator = InvalidOid;
	bool		is_key = false;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (!is_lasting_key(column))
			continue;
		is_key = true;
		if (strcmp(column_own_tag(column), tag) == 0)
			return column->relowner;
		if (!OidIsValid(administrator) && role_administers_tags(column->relowner))
			administrator = column->relowner;
	}

	if (!is_key || !tag_name_is_valid(tag))
		report_missing_tag(tag);
	if (!OidIsValid(administrator))
		refuse(tag, "It is not named after its column, and the table's owner does not administer tags.",
			   "Have an administrator run leaf_sync().");
	return administrator;
}

/* Only a query can read a foreign table, and it must not run as our caller. */
static int64
highest_in_foreign_table(Column *column)
{
	Oid			user;
	int			security_context;
	int			guc_level;
	int64		highest;

	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(column->relowner, security_context | SECURITY_RESTRICTED_OPERATION);
	guc_level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	highest = columns_highest_stored(list_make1(column));
	AtEOXact_GUC(false, guc_level);
	SetUserIdAndSecContext(user, security_context);
	return highest;
}

static int64
highest_in_columns(const char *tag, List *columns)
{
	int64		highest = NO_HIGHEST_ID;
	ListCell   *cell;

	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);
		int64		stored;

		/*
		 * The tag's max_id would tell the owner of rows that are hidden from
		 * it.
		 */
		if (check_enable_rls(column->relid, column->relowner, true) == RLS_ENABLED)
			refuse(tag, "Row security may hide stored IDs from the owner of a table that uses it.",
				   "Run leaf_sync() as an administrator who bypasses row security.");

		stored = column->relkind == RELKIND_FOREIGN_TABLE ? highest_in_foreign_table(column) : scan_highest(column);
		highest = Max(highest, stored);
	}
	return highest;
}

/* Triggers left the missing tag alone, also for rows that came after our look. */
static void
skip_latecomers(const char *tag, List *columns, int64 highest)
{
	int64		latest = highest;
	ListCell   *cell;

	foreach(cell, columns)
	{
		int64		stored = column_is_followed(lfirst(cell)) ? scan_highest(lfirst(cell)) : NO_HIGHEST_ID;

		latest = Max(latest, stored);
	}
	if (latest > highest)
		tag_skip_past(tag, latest);
}

static void
create_key_tag(const char *tag, void *arg)
{
	List	   *columns = columns_on_tag(tag);
	Oid			grantee = choose_grantee(tag, columns);
	int64		highest;
	TagSpec		spec;

	if (database_is_shared() || tag_has_floor(tag))
		refuse(tag, "Other databases may have IDs of it, so it is not created unasked.",
			   "Create it with leaf_create_tag() in the database that holds the tags, above the IDs of all that use it.");

	columns = columns_with_children(columns);
	highest = highest_in_columns(tag, columns);
	spec = tag_spec_for(columns, highest);
	spec.grantee = grantee;
	if (tag_create_if_missing(tag, &spec))
		ereport(LOG,
				errmsg("leaf created the missing tag \"%s\", starting at %lld", tag, (long long) spec.start));
	skip_latecomers(tag, columns, highest);
}

Datum
leaf_next_key(PG_FUNCTION_ARGS)
{
	return draw_or_create(fcinfo, "leaf_next_key()", create_key_tag);
}
