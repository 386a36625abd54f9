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

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/rls.h"

#include "acl/acl.h"
#include "key/private.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"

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
		if (column_owns_tag(column, tag) && column_may_raise_tag(column))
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

/* The draw will scan a follower, which can be shared and resumed. */
static bool
is_left_to_draw(IdSearch *search, const List *followers, const Column *column)
{
	Relation	table;

	if (!columns_contain(followers, column))
		return false;
	if ((table = try_relation_open(column->relid, AccessShareLock)) != NULL)
	{
		scan_if_cheap(search, table, column->attnum);
		relation_close(table, AccessShareLock);
	}
	return true;
}

static IdSearch
search_columns(const char *tag, List *columns)
{
	IdSearch	search = {.in_draw = true, .outlives_rollback = true, .highest = NO_HIGHEST_ID};
	List	   *followers = extension_is_updated() ? columns_unique(columns_of_followers(tag_followers(tag))) : NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		/* The tag's max_id would tell the owner of hidden rows. */
		if (check_enable_rls(column->relid, column->relowner, true) == RLS_ENABLED)
			refuse(tag, "Row security may hide stored IDs from the owner of a table that uses it.",
				   "Run leaf_sync() as an administrator who bypasses row security.");
		if (table_is_distributed(column->relid))
			refuse(tag, "A table that uses it is distributed, and cannot be read during an insert.", "Run leaf_sync() first.");
		if (!is_left_to_draw(&search, followers, column))
			search_column(&search, column, column->relowner);
	}
	search_end(&search);
	if (search.is_incomplete)
		refuse(tag, "A table that uses it is being rewritten, and cannot be read.", "Run leaf_sync() first.");
	return search;
}

/* Rows that come after our look are found by the draw, which reads the followers. */
static void
create_key_tag(const char *tag, void *arg)
{
	List	   *columns = columns_on_tag(tag);
	Oid			grantee;
	IdSearch	search;
	TagSpec		spec;
	bool		must_roll_back;

	if (database_is_shared() || tag_has_floor(tag))
		refuse(tag, "Other databases may have IDs of it, so it is not created unasked.",
			   "Create it with leaf_create_tag() in the database that holds the tags, above the IDs of all that use it.");

	grantee = choose_grantee(tag, columns);
	columns = columns_with_children(columns_that_may_raise(columns));
	search = search_columns(tag, columns);
	spec = tag_spec_for(columns, search.highest);
	spec.grantee = grantee;

	/* A rollback of TRUNCATE, DROP or DETACH brings back unread rows. */
	must_roll_back = search.has_new_file || tag_may_regain_columns(tag, columns);
	if (must_roll_back ? tag_create_in_transaction(tag, &spec) : tag_create_if_missing(tag, &spec))
		ereport(LOG,
				errmsg("leaf created the missing tag \"%s\", starting at %lld", tag, (long long) spec.start));
}

/* Revoking leaf_next_id() must not leave this way to the same tags open. */
static void
check_may_call_next_id(void)
{
	static Oid	checked_role;
	static uint64 checked_version;
	uint64		version = cache_version;

	if (likely(checked_version == version && checked_role == GetUserId()))
		return;
	tag_acl_notice_changes();
	if (!may_execute(leaf_function_oid(FUNCTION_NEXT_ID)))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, "leaf_next_id");
	checked_role = GetUserId();
	checked_version = version;
}

/* Setting lastval() costs more than many draws, so a statement does it once, at its end. */
static pg_noinline Datum
check_and_draw(FunctionCallInfo fcinfo)
{
	Datum		id;

	check_may_call_next_id();
	id = draw_or_create(fcinfo, "leaf_next_key()", create_key_tag);

	if (tag_acl_check_lasts(fcinfo->flinfo))
		statement_ids(fcinfo->flinfo->fn_mcxt, PG_GETARG_TEXT_P(0), true, 0)->drew_key = true;
	else
		lastval_set(DatumGetInt64(id));
	return id;
}

Datum
leaf_next_key(PG_FUNCTION_ARGS)
{
	if (unlikely(fcinfo->flinfo->fn_extra == NULL))
		return check_and_draw(fcinfo);
	return draw_or_create(fcinfo, "leaf_next_key()", create_key_tag);
}
