/*-------------------------------------------------------------------------
 *
 * room.c
 *	  How much room columns leave a tag.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "cluster/cluster.h"
#include "key/key.h"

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
				errhint("Renumber the highest rows. Setting the old sequence back repeats the IDs that it has handed out."));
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
	int64		largest = columns_capacity(columns) / MIN_SEGMENTS_IN_RANGE / cluster_source()->stripe.increment;
	int32		max_step = (int32) Max(Min(largest, DEFAULT_MAX_STEP), 1);

	return (TagSpec) {.start = id_after(highest), .step = Min(max_step, DEFAULT_STEP), .max_step = max_step};
}
