/*-------------------------------------------------------------------------
 *
 * catch_up.c
 *	  Putting a tag ahead of the IDs that are in use.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "acl/acl.h"
#include "key/key.h"
#include "schema/schema.h"
#include "segment/segment.h"
#include "store/store.h"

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
	{
		citus_workers_discard_tag(tag);
		return TAG_WAS_AHEAD;
	}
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
					" or leaf_grant_admin() for this node's login, then try again."
					" Other nodes may hold higher IDs, which would repeat: start above those too.",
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
