/*-------------------------------------------------------------------------
 *
 * attach_tag.c
 *	  Readying the tag that a column is attached to, here or on the allocator.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "column/attach.h"
#include "column/catch_up.h"
#include "segment/buffer_table.h"

/* What the allocator would give now, rather than what it once gave */
static int64
draw_afresh(const char *tag)
{
	buffer_table_discard(tag);
	return DatumGetInt64(OidFunctionCall1(leaf_function_oid(FUNCTION_NEXT_ID), CStringGetTextDatum(tag)));
}

/*
 * A tag of which this node has had IDs must not be created again: other nodes
 * have had some too.  So draw first, which fails if the allocator has lost it.
 * Only a draw can tell that the tag is ahead, since the node's login may have
 * no right to advance it.
 */
static int64
prepare_on_allocator(const Attach *attach, List *columns, int64 highest)
{
	const char *tag = attach->draw.tag;
	TagSpec		spec = tag_spec_for(columns, highest);
	int64		next_id;

	if (!attach->tag_is_new && (next_id = draw_afresh(tag)) > highest)
		return next_id;

	tag_advance_on_allocator(tag, &spec);
	if ((next_id = draw_afresh(tag)) <= highest)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("tag \"%s\" is not ahead of the existing IDs", tag),
				errdetail("They reach %lld, and this node cannot advance the tag.", (long long) highest),
				errhint("Run leaf_advance_tag(%s, %lld) on the allocator, then try again.",
						quote_literal_cstr(tag), (long long) spec.start));
	return next_id;
}

/* Make sure that the tag's next ID is above "highest" and fits the columns. */
void
attach_prepare_tag(Attach *attach, int64 highest)
{
	const char *tag = attach->draw.tag;
	List	   *columns = attach->columns;
	int64		next_id;

	attach->tag_is_new = attach->on_node ? !tag_has_floor(tag) : !tag_exists(tag);
	if (attach->tag_is_new)
	{
		/*
		 * Creating a lost tag puts the columns that still name it back to
		 * work.
		 */
		List	   *others = columns_on_tag(tag);
		int64		stored = columns_highest_stored(others);

		highest = Max(highest, stored);
		columns = list_concat(others, columns);
	}

	if (attach->dry_run)
	{
		next_id = attach->on_node || attach->tag_is_new ? NO_HIGHEST_ID : tag_lowest_unused(tag);
		if (next_id <= highest)
			next_id = id_after(highest);
	}
	else if (attach->on_node)
		next_id = prepare_on_allocator(attach, columns, highest);
	else
	{
		attach->tag_is_new = tag_catch_up(tag, columns, highest) == TAG_CREATED;
		next_id = tag_lowest_unused(tag);
	}
	check_room(attach->columns, next_id);
}
