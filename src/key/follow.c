/*-------------------------------------------------------------------------
 *
 * follow.c
 *	  Starting and ceasing to follow a column: leaf_follow().
 *
 * A column is followed if its table has a trigger for it, and nothing else records
 * that.  See follow_trigger.c for what the trigger does, and reading.c for
 * what happens when it did not fire.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "acl/acl.h"
#include "key/private.h"
#include "request/request.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_follow);

/* The same column of the highest table above a partition that draws alike */
static const Column *
whole_column(const Column *column)
{
	List	   *ancestors = column->relispartition ? get_partition_ancestors(column->relid) : NIL;
	const Column *whole = column;
	ListCell   *cell;

	foreach(cell, ancestors)
	{
		const Column *above = column_named(lfirst_oid(cell), column->name);

		if (above != NULL && draws_from(above, column->draw.tag))
			whole = above;
	}
	return whole;
}

static const FollowTrigger *
find_trigger(const Column *column)
{
	List	   *triggers = follow_triggers(column->relid);
	ListCell   *cell;

	foreach(cell, triggers)
	{
		const Column *followed = follow_trigger_column(lfirst(cell));

		if (followed != NULL && followed->attnum == column->attnum)
			return lfirst(cell);
	}
	return NULL;
}

/* Does the column lack a trigger that always fires, and may move the tag that it names? */
bool
follow_needs_start(const Column *column)
{
	const FollowTrigger *trigger = find_trigger(column);

	return trigger == NULL || !draws_from(column, trigger->tag) || trigger->enabled != TRIGGER_FIRES_ALWAYS ||
		(column->draw.tag != NULL && !column_may_raise_tag(column));
}

/*
 * Drop the triggers that have lost their column, and those of the given one
 * unless they are to be kept and name its tag.  Says whether it had any to drop.
 */
static bool
drop_triggers(const Column *column, bool keep_current)
{
	List	   *triggers = follow_triggers(column->relid);
	bool		dropped = false;
	ListCell   *cell;

	foreach(cell, triggers)
	{
		const FollowTrigger *trigger = lfirst(cell);
		const Column *followed = follow_trigger_column(trigger);

		if (trigger->is_clone)
			continue;
		if (followed != NULL && (followed->attnum != column->attnum || (keep_current && draws_from(column, trigger->tag))))
			continue;
		run_statement(psprintf("DROP TRIGGER %s ON %s", quote_identifier(trigger->name), relation_label(column->relid)));
		dropped |= followed != NULL;
	}
	return dropped;
}

/* Partitions get a copy of the trigger, so the name must be free on them too. */
static bool
name_is_taken(Oid relid, const char *name)
{
	List	   *family = find_all_inheritors(relid, NoLock, NULL);
	ListCell   *cell;

	foreach(cell, family)
	{
		if (OidIsValid(get_trigger_oid(lfirst_oid(cell), name, true)))
			return true;
	}
	return false;
}

static char *
create_trigger(const Column *column)
{
	const char *subject = psprintf("%s_%s", get_rel_name(column->relid), column->name);
	char	   *name = makeObjectName("leaf_follow", subject, NULL);
	char	   *arguments = quote_literal_cstr(column->name);

	for (int number = 1; name_is_taken(column->relid, name); number++)
		name = makeObjectName("leaf_follow", subject, psprintf("%d", number));
	if (column->draw.tag != NULL)
		arguments = psprintf("%s, %s", arguments, quote_literal_cstr(column->draw.tag));

	run_on_partitions(column,
					  psprintf("CREATE TRIGGER %s AFTER INSERT ON %s FOR EACH ROW EXECUTE FUNCTION %s.leaf_follow_row(%s)",
							   quote_identifier(name), relation_label(column->relid),
							   extension_schema_name(), arguments));
	return name;
}

/* Logical replication fires no other kind. */
static void
enable_always(const Column *column, const char *trigger)
{
	run_on_partitions(column,
					  psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", relation_label(column->relid), quote_identifier(trigger)));
}

void
follow_start(const Column *column)
{
	const FollowTrigger *trigger;

	column = whole_column(column);

	/* A tag stops being a column's own when either is renamed. */
	if (column->draw.tag != NULL && !tag_acl_entitles(column->draw.tag, column->relowner))
		tag_acl_grant(column->draw.tag, column->relowner);

	drop_triggers(column, true);
	trigger = find_trigger(column);
	if (trigger == NULL)
		enable_always(column, create_trigger(column));
	else if (trigger->enabled != TRIGGER_FIRES_ALWAYS)
		enable_always(column, trigger->name);
}

/* Drop those of a table's triggers whose column is gone, or no longer draws from leaf. */
void
follow_drop_idle_triggers(Oid relid)
{
	drop_triggers(&(Column) {.relid = relid}, false);
}

/* The tables that have such triggers */
List *
tables_with_idle_triggers(void)
{
	List	   *triggers = follow_triggers(InvalidOid);
	List	   *relids = NIL;
	ListCell   *cell;

	foreach(cell, triggers)
	{
		const FollowTrigger *trigger = lfirst(cell);

		if (!trigger->is_clone && follow_trigger_column(trigger) == NULL)
			relids = list_append_unique_oid(relids, trigger->relid);
	}
	return relids;
}

bool
follow_stop(const Column *column)
{
	const Column *whole = whole_column(column);
	bool		dropped = drop_triggers(column, false);

	if (whole != column)
		dropped |= drop_triggers(whole, false);
	return dropped;
}

static const Column *
open_whole_column(Oid relid, const char *name, LOCKMODE mode)
{
	const Column *named;

	check_is_table(relid);
	named = column_named(relid, name);
	return column_open(named != NULL ? whole_column(named)->relid : relid, name, mode);
}

static void
start_following(const Column *column, List *family)
{
	IdSearch	search = {.outlives_rollback = true, .highest = NO_HIGHEST_ID};
	ListCell   *cell;

	if (!draws_numbers(&column->draw))
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("column \"%s\" of table %s does not draw segment or snowflake IDs",
					   column->name, relation_label(column->relid)),
				errhint("Attach it first, with leaf_attach()."));
	if (table_is_distributed(column->relid))
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot follow a column of distributed table %s", relation_label(column->relid)),
				errdetail("Citus does not support triggers."),
				errhint("Call leaf_sync() after importing rows with their IDs."));

	foreach(cell, family)
	{
		const Column *member = lfirst(cell);

		if (column->draw.tag != NULL)
			scan_column(&search, member);
		if (member->relid == column->relid || (!member->relispartition && draws_from(member, column->draw.tag)))
			follow_start(member);
	}
	search_end(&search);
	if (search.highest == NO_HIGHEST_ID)
		return;
	if (tags_are_remote(leaf_refill_timeout))
		tag_catch_up_on_allocator(column->draw.tag, family, search.highest, false);
	else
		tag_skip_past(column->draw.tag, search.highest);
}

Datum
leaf_follow(PG_FUNCTION_ARGS)
{
	LOCKMODE	mode;
	const Column *column;
	List	   *family;
	ListCell   *cell;

	check_column_arguments(fcinfo);
	check_not_null(fcinfo, 2, "enabled");
	admin_check_caller();
	PreventCommandIfReadOnly("leaf_follow()");

	mode = PG_GETARG_BOOL(2) ? ShareRowExclusiveLock : AccessExclusiveLock;
	column = open_whole_column(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)), mode);
	family = column_with_descendants(column, mode);
	if (PG_GETARG_BOOL(2))
		start_following(column, family);
	else
	{
		foreach(cell, family)
			drop_triggers(lfirst(cell), false);
	}
	PG_RETURN_VOID();
}
