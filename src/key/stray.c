/*-------------------------------------------------------------------------
 *
 * stray.c
 *	  Refusing an ID that would all but use up its key.
 *
 * A followed tag moves past an inserted ID even if the insert is rolled back.  A
 * key that is set to the largest integer is nearly always a slip or a sentinel.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "key/private.h"

/* The first ID of the top tenth of what these columns, and those that reference them, can hold */
int64
stray_ids_from(List *columns)
{
	int64		capacity = columns_capacity(columns);

	return id_past(capacity - Max(capacity / 10, 1));
}

/* The same for a tag's followers */
int64
stray_limit(const text *tag)
{
	SessionTag *session_tag = session_tag_get(PointerGetDatum(tag));
	uint64		version = cache_version;

	if (session_tag->stray_version == version)
		return session_tag->stray_from;

	session_tag->stray_from = stray_ids_from(columns_of_followers(tag_followers(session_tag->tag)));
	session_tag->stray_version = version;
	return session_tag->stray_from;
}

/* -1 if there is no such tag.  A node asks only if its own IDs have not come so far. */
static int64
position_of_tag(const char *tag, int64 limit)
{
	int64		position;

	if (!tags_are_remote(leaf_refill_timeout))
		return alloc_inspect(tag, &position) == ROW_MISSING ? -1 : position;
	if ((position = floor_read(tag)) < limit)
		tag_inspect_on_allocator(tag, &position);
	return position;
}

/* For an ID at or above the limit.  One that is copied from another database has been accepted there. */
void
check_stray_id(const char *tag, int64 id, int64 limit)
{
	int64		position;

	if (applying_replicated_change() || loading_dump() || !extension_is_updated())
		return;
	if ((position = position_of_tag(tag, limit)) >= 0 && position < limit)
		ereport(ERROR,
				errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("ID %lld would all but use up tag \"%s\"", (long long) id, tag),
				errdetail("Later IDs would have to exceed it, and it lies in the top tenth of what the narrowest column can hold."),
				errhint("If it is meant, first run leaf_advance_tag(%s, %lld) in the database that holds the tags.",
						quote_literal_cstr(tag), (long long) limit));
}
