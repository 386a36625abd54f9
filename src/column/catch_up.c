/*-------------------------------------------------------------------------
 *
 * catch_up.c
 *	  Putting a generator ahead of the IDs that are in use.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/column_type.h"
#include "catalog/tag_acl.h"
#include "column/catch_up.h"
#include "column/label.h"
#include "runtime/clock.h"
#include "runtime/compat.h"
#include "runtime/guc.h"
#include "segment/admin.h"

/* As in leaf_alloc's defaults */
#define DEFAULT_STEP		1000
#define DEFAULT_MAX_STEP	1000000

/* A crash loses at most two segments, which may be 0.1% of a column's range. */
#define MIN_SEGMENTS_IN_RANGE 2000

/* Of the hash that ends a shortened tag */
#define HASH_BYTES 4

/* schema.table.column, ending in a hash if that is too long for a tag */
char *
column_own_tag(const Column *column)
{
	char	   *tag = psprintf("%s.%s.%s", get_namespace_name(column->relnamespace),
							   get_rel_name(column->relid), column->name);
	char		hex[HASH_BYTES * 2 + 1] = {0};
	bytea	   *hash;

	if (tag_name_is_valid(tag))
		return tag;
	hash = DatumGetByteaPP(DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(tag)));
	hex_encode(VARDATA_ANY(hash), HASH_BYTES, hex);
	return psprintf("%.*s~%s", pg_mbcharcliplen(tag, (int) strlen(tag), MAX_TAG_CHARS - HASH_BYTES * 2 - 1), tag, hex);
}

bool
tag_name_is_valid(const char *tag)
{
	return tag[0] != '\0' && pg_mbstrlen(tag) <= MAX_TAG_CHARS;
}

bool
tag_exists(const char *tag)
{
	int64		max_id;

	return alloc_inspect(tag, &max_id) != ROW_MISSING;
}

/* The first positive ID above a number */
int64
id_after(int64 highest)
{
	if (highest == PG_INT64_MAX)
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("no ID is left above %lld", (long long) highest),
				errhint("Renumber the highest rows, or set the old sequence back."));
	return Max(highest, 0) + 1;
}

/* The names of the columns that cannot hold an ID, or NULL */
char *
columns_narrower_than(const List *columns, int64 id)
{
	List	   *narrow = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (column_type(lfirst(cell)).capacity < id)
			narrow = lappend(narrow, lfirst(cell));
	}
	return narrow != NIL ? columns_label(narrow) : NULL;
}

void
check_room(const List *columns, int64 next_id)
{
	const char *narrow = columns_narrower_than(columns, next_id);

	if (narrow != NULL)
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("the next ID, %lld, does not fit every column", (long long) next_id),
				errdetail("Too narrow: %s.", narrow),
				errhint("Change their type to bigint first."));
}

/* A new tag for these columns, above "highest" and with segments that suit their range */
TagSpec
tag_spec_for(List *columns, int64 highest)
{
	int64		largest = columns_capacity(columns) / MIN_SEGMENTS_IN_RANGE / settings_source()->stripe.increment;
	int32		max_step = (int32) Max(Min(largest, DEFAULT_MAX_STEP), 1);

	return (TagSpec) {.start = id_after(highest), .step = Min(max_step, DEFAULT_STEP), .max_step = max_step};
}

/* Create or advance a tag, if need be, so that all its IDs are above "highest". */
CatchUp
tag_catch_up(const char *tag, List *columns, int64 highest)
{
	if (!tag_exists(tag))
	{
		TagSpec		spec = tag_spec_for(columns, highest);

		if (admin_create_tag(tag, &spec, NULL))
			return TAG_CREATED;
	}

	/* Another transaction may have created it first, and lower. */
	if (tag_lowest_unused(tag) > highest)
		return TAG_WAS_AHEAD;
	admin_advance_tag(tag, id_after(highest));
	return TAG_ADVANCED;
}

/* Grant a tag to the owners of these columns and to a list of OIDs, which may hold ACL_ID_PUBLIC. */
void
tag_give_to_owners(const char *tag, const List *columns, const List *other_roles, bool close)
{
	List	   *roles = list_copy(other_roles);
	ListCell   *cell;

	foreach(cell, columns)
		roles = list_append_unique_oid(roles, ((const Column *) lfirst(cell))->relowner);

	if (close)
		tag_acl_close(tag, NIL);
	foreach(cell, roles)
		tag_acl_grant(tag, lfirst_oid(cell));
}

int64
draw_snowflake(const Layout *layout)
{
	return DatumGetInt64(OidFunctionCall1(leaf_function_oid(FUNCTION_SNOWFLAKE_IN_LAYOUT), PointerGetDatum(layout)));
}

/* A bound on the IDs that a generator has handed out.  A tag stays locked. */
int64
highest_drawn(const Draw *draw)
{
	if (draw->generator == GENERATOR_SEGMENT && tag_name_is_valid(draw->tag))
	{
		int64		max_id = tag_lock(draw->tag);

		return Max(max_id - 1, NO_HIGHEST_ID);
	}
	if (draw->generator == GENERATOR_SNOWFLAKE && wall_clock_ms() < layout_end_ms(&draw->layout))
		return draw_snowflake(&draw->layout);
	return NO_HIGHEST_ID;
}
