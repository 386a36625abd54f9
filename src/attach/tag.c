/*-------------------------------------------------------------------------
 *
 * tag.c
 *	  Readying the tag that a column is attached to, here or on the allocator.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "acl/acl.h"
#include "attach/private.h"
#include "key/key.h"

/* A dropped table leaves its tag, which the next one of that name takes over. */
static void
check_leftover(const Attach *attach, int64 highest, int64 next_id)
{
	const char *tag = attach->draw.tag;

	if (!attach->on_node && columns_narrower_than(attach->columns, next_id) != NULL &&
		columns_narrower_than(attach->columns, id_after(highest)) == NULL && columns_on_tag(tag) == NIL)
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("tag \"%s\" exists already, and its next ID, %lld, does not fit the column", tag, (long long) next_id),
				cluster_is_shared() ? 0 :
				errhint("If it is left from an earlier table, run leaf_drop_tag(%s). Its IDs will then come again.", quote_literal_cstr(tag)));
}

/* The allocator's sequence gets a block's room in which to go on. */
static int64
above_allocator(const char *tag, List *columns, int64 highest)
{
	int64		position = allocator_sequence_position(tag);
	int64		room = block_size_for(columns_capacity(columns));

	return position == NO_HIGHEST_ID ? highest : Max(highest, Min(position, PG_INT64_MAX - room) + room);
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
		List	   *others = columns_that_may_raise(columns_on_tag(tag));
		int64		stored = columns_highest_stored(others);

		highest = Max(highest, stored);
		columns = list_concat(others, columns);
	}

	if (attach->on_node && attach->tag_is_new)
		highest = above_allocator(tag, columns, highest);
	if (attach->on_node)
		next_id = tag_catch_up_on_allocator(tag, columns, highest, attach->dry_run);
	else if (attach->dry_run)
	{
		next_id = attach->tag_is_new ? NO_HIGHEST_ID : tag_lowest_unused(tag);
		if (next_id <= highest)
			next_id = id_after(highest);
	}
	else
	{
		attach->tag_is_new = tag_catch_up(tag, columns, highest) == TAG_CREATED;
		next_id = tag_lowest_unused(tag);
	}
	if (attach->is_bulk)
		check_leftover(attach, highest, next_id);
	check_room(attach->columns, next_id);
}
