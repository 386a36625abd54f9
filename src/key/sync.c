/*-------------------------------------------------------------------------
 *
 * sync.c
 *	  leaf_sync() and leaf_rewind(): setting tags by the values in their columns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "acl/acl.h"
#include "key/key.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_sync);
PG_FUNCTION_INFO_V1(leaf_rewind);

typedef struct TagUse
{
	const char *tag;
	List	   *columns;		/* those that draw from it and may raise it */
	int64		highest;		/* stored in them */
	List	   *others;			/* those that may not */
	int64		highest_of_others;
} TagUse;

/* The columns of the table in the first argument and of its children, or if it is null, of all */
static List *
columns_in_scope(FunctionCallInfo fcinfo)
{
	List	   *columns = NIL;
	List	   *relids;
	ListCell   *cell;

	if (PG_ARGISNULL(0))
		return columns_with_defaults();

	check_is_table(PG_GETARG_OID(0));
	relids = find_all_inheritors(partition_root(PG_GETARG_OID(0)), NoLock, NULL);
	foreach(cell, relids)
		columns = list_concat(columns, columns_of_table(lfirst_oid(cell)));
	return columns;
}

/* A missing tag that no column may raise is nobody's, and is made for them all. */
static TagUse *
use_of_tag(const char *tag)
{
	List	   *columns = columns_on_tag(tag);
	TagUse	   *use = palloc0(sizeof(TagUse));

	if (!tag_name_is_valid(tag))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tag in the default of %s must be 1 to %d characters long", columns_label(columns), MAX_TAG_CHARS));

	use->tag = tag;
	use->columns = columns_that_may_raise(columns);
	if (use->columns == NIL && !tag_exists(tag))
		use->columns = columns;
	use->others = list_difference_ptr(columns, use->columns);
	return use;
}

/* A TagUse for each tag of these columns, sorted, since tags are locked in that order */
static List *
tags_of(const List *columns)
{
	List	   *tags = NIL;
	List	   *uses = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (column->draw.tag != NULL)
			tags = lappend(tags, column->draw.tag);
	}
	list_sort(tags, compare_strings);

	foreach(cell, tags)
	{
		const char *tag = lfirst(cell);

		if (uses == NIL || strcmp(((TagUse *) llast(uses))->tag, tag) != 0)
			uses = lappend(uses, use_of_tag(tag));
	}
	return uses;
}

/* Only whether they are ahead is told, so a table's owner cannot stop us by withholding a right. */
static int64
highest_of_others(const List *others)
{
	IdSearch	search = {.highest = NO_HIGHEST_ID};
	List	   *columns = columns_with_children(others);
	ListCell   *cell;

	foreach(cell, columns)
		scan_column(&search, lfirst(cell));
	search_end(&search);
	return search.highest;
}

static void
report_others(const TagUse *use, int elevel)
{
	ereport(elevel,
			errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("a column that may not raise tag \"%s\" holds higher IDs", use->tag),
			errdetail("The tag is not granted to the owner of %s.", columns_label(use->others)),
			errhint("If the table belongs on the tag, grant that to its owner with leaf_grant_tag(), and try again."));
}

/* Every table is read before the first tag is locked, so that no refill waits for a scan. */
static void
read_tables(const List *uses)
{
	ListCell   *cell;

	foreach(cell, uses)
	{
		TagUse	   *use = lfirst(cell);

		use->highest = columns_highest_stored(use->columns);
		use->highest_of_others = highest_of_others(use->others);
	}
}

/* A tag that leaf_next_key would have made is made as it would have. */
static CatchUp
catch_up(const TagUse *use)
{
	CatchUp		action = tag_catch_up(use->tag, use->columns, use->highest);
	ListCell   *cell;

	if (action != TAG_CREATED)
		return action;
	foreach(cell, use->columns)
	{
		if (!((const Column *) lfirst(cell))->draw.is_key)
			return action;
	}
	tag_give_to_owners(use->tag, use->columns, NIL, true);
	return action;
}

static void
return_row(FunctionCallInfo fcinfo, const char *tag, Datum second)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	Datum		values[] = {CStringGetTextDatum(tag), second};
	bool		nulls[lengthof(values)] = {0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/*
 * Writers are not locked out.  The IDs that they draw while we read do not
 * make a tag seem to lag, since we look at the tag afterwards.
 */
Datum
leaf_sync(PG_FUNCTION_ARGS)
{
	List	   *uses;
	ListCell   *cell;

	admin_begin(false);
	InitMaterializedSRF(fcinfo, 0);
	uses = tags_of(columns_in_scope(fcinfo));
	read_tables(uses);

	foreach(cell, uses)
	{
		const TagUse *use = lfirst(cell);
		CatchUp		action = catch_up(use);

		if (action != TAG_WAS_AHEAD)
			return_row(fcinfo, use->tag, CStringGetTextDatum(action == TAG_CREATED ? "created" : "advanced"));
		if (use->highest_of_others >= 0 && use->highest_of_others >= tag_lowest_unused(use->tag))
		{
			report_others(use, WARNING);
			return_row(fcinfo, use->tag, CStringGetTextDatum("behind"));
		}
	}
	return (Datum) 0;
}

/* An insert that has not committed holds IDs that we cannot see, and would hand out again. */
static void
lock_out_writers(const List *uses)
{
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, uses)
	{
		const TagUse *use = lfirst(cell);

		columns = list_concat(list_concat(columns, use->columns), use->others);
	}
	columns = columns_with_children(columns);

	foreach(cell, columns)
		LockRelationOid(((const Column *) lfirst(cell))->relid, ShareLock);
}

Datum
leaf_rewind(PG_FUNCTION_ARGS)
{
	List	   *uses;
	ListCell   *cell;

	admin_begin(true);
	if (database_is_shared())
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot rewind tags in a database that shares them with others"),
				errdetail("It is a node or a stripe, or has served a node, so its own columns do not show which IDs are in use."));
	check_read_committed("rewind tags");

	InitMaterializedSRF(fcinfo, 0);
	uses = tags_of(columns_in_scope(fcinfo));
	lock_out_writers(uses);
	read_tables(uses);

	foreach(cell, uses)
	{
		const TagUse *use = lfirst(cell);
		int64		next_id = id_after(use->highest);

		if (use->highest_of_others >= next_id)
			report_others(use, ERROR);
		if (!tag_exists(use->tag))
			catch_up(use);
		admin_restart_tag(use->tag, next_id);
		return_row(fcinfo, use->tag, Int64GetDatum(next_id));
	}
	return (Datum) 0;
}
