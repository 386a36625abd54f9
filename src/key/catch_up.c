/*-------------------------------------------------------------------------
 *
 * catch_up.c
 *	  Putting a generator ahead of the IDs that are in use.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "acl/acl.h"
#include "key/key.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"
#include "store/store.h"

/* As in leaf_alloc's defaults */
#define DEFAULT_STEP		1000
#define DEFAULT_MAX_STEP	1000000

/* A crash loses at most two segments, which may be 0.1% of a column's range. */
#define MIN_SEGMENTS_IN_RANGE 2000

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
		/* A former node has had IDs up to its floor. */
		int64		floor = floor_read(tag);
		TagSpec		spec = tag_spec_for(columns, Max(highest, floor - 1));

		if (admin_create_tag(tag, &spec, NULL))
			return TAG_CREATED;
	}

	/* Another transaction may have created it first, and lower. */
	if (tag_lowest_unused(tag) > highest)
		return TAG_WAS_AHEAD;
	admin_advance_tag(tag, id_after(highest));
	return TAG_ADVANCED;
}

/* What the allocator would give now, rather than what it once gave */
static int64
draw_afresh(const char *tag)
{
	buffer_table_discard(tag);
	return DatumGetInt64(OidFunctionCall1(leaf_function_oid(FUNCTION_NEXT_ID), CStringGetTextDatum(tag)));
}

static void
report_missing_on_allocator(const char *tag, const TagSpec *spec)
{
	ereport(ERROR,
			errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("tag \"%s\" does not exist", tag),
			tag_has_floor(tag) ?
			errhint("Nodes have had IDs of it. Create it again on the allocator, above all of them.") :
			errhint("On the allocator, run INSERT INTO leaf_alloc (biz_tag, max_id, step, max_step) VALUES (%s, %lld, %d, %d),"
					" or leaf_grant_admin() for this node's login, then try again.",
					quote_literal_cstr(tag), (long long) spec->start, spec->step, spec->max_step));
}

static void
report_behind_on_allocator(const char *tag, int64 highest)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("tag \"%s\" is not ahead of the existing IDs", tag),
			errdetail("They reach %lld, and this node cannot advance the tag.", (long long) highest),
			errhint("Run leaf_advance_tag(%s, %lld) on the allocator, then try again.",
					quote_literal_cstr(tag), (long long) id_after(highest)));
}

/*
 * The same on a node; returns the next ID.  A tag of which this node has had IDs
 * must not be created again: other nodes have had some too.  The final draw waits
 * until the change is on the allocator's standby.
 */
int64
tag_catch_up_on_allocator(const char *tag, List *columns, int64 highest, bool dry_run)
{
	TagSpec		spec = tag_spec_for(columns, highest);
	int64		next_id;
	bool		may_advance = tag_inspect_on_allocator(tag, &next_id);

	if (next_id < 0 && (!may_advance || tag_has_floor(tag)))
		report_missing_on_allocator(tag, &spec);
	if (next_id <= highest && !may_advance)
		report_behind_on_allocator(tag, highest);
	if (dry_run)
		return Max(next_id, spec.start);

	if (next_id <= highest)
		tag_advance_on_allocator(tag, &spec);
	if ((next_id = draw_afresh(tag)) <= highest)
		report_behind_on_allocator(tag, highest);
	return next_id;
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
