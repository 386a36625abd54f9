/*-------------------------------------------------------------------------
 *
 * join.c
 *	  leaf_join(): making this database a node of an allocator.
 *
 * Whatever may fail or take long comes first, and changes nothing.  Then the tags
 * are stopped, the database is marked, the allocator is put above the tags, and the
 * commit brings the settings.  See cluster/mark.c for what clients do meanwhile.
 *
 * The mark must come before the allocator's change.  Were we to die between the two
 * in the other order, this database would count on through IDs that the allocator
 * takes for free.  As it is, it refuses to draw until the join is run again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_join);

static void
check_arguments(const char *conninfo)
{
	if (conninfo[strspn(conninfo, " \t\r\n")] == '\0')
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("allocator must not be empty"),
				errhint("Write it as \"host=... dbname=... user=...\" or as a postgresql:// URI."));
	if (cluster_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a stripe cannot join an allocator"),
				errhint("Stop drawing on all stripes, reset leaf.id_increment and join on each, and only then draw again."));
}

static List *
query_store(const char *query)
{
	return run_statement(psprintf(query, extension_schema_name()));
}

/* After a promotion, a tag's row is not above the lost history until it has been locked. */
static void
skip_after_failover(void)
{
	List	   *tags = timeline_is_settled() ? NIL : query_store("SELECT biz_tag FROM %s.leaf_alloc");
	ListCell   *cell;

	foreach(cell, tags)
	{
		Table		table;

		alloc_lock(&table, lfirst(cell));
		table_end(&table, NoLock);
	}
}

/*
 * Had the allocator reserved IDs that this database may have used?  Those below a
 * floor came from the allocator, unless it has fallen behind; a database that has
 * left may have gone on from there.  Those of a join that was cut short end
 * exactly where it left the allocator's tag.
 */
static bool
overlaps(const Handover *handover, bool was_marked)
{
	if (handover->found <= 1 || handover->row.max_id <= 1)
		return false;
	if (handover->floor > 0)
		return handover->found < handover->floor ||
			(!was_marked && Min(handover->found, handover->row.max_id) > handover->floor);
	return !was_marked || handover->found != handover->row.max_id;
}

static void
hand_over_tags(FunctionCallInfo fcinfo, const char *conninfo, const List *handovers, bool was_marked)
{
	ListCell   *cell;

	join_send_tags(conninfo, handovers);
	foreach(cell, handovers)
	{
		const Handover *handover = lfirst(cell);

		if (overlaps(handover, was_marked))
			change_report(fcinfo, handover->tag, "overlaps");
		else
			change_report_tag(fcinfo, handover);
		if (handover->row.max_id > Max(handover->floor, 1))
			floor_raise(handover->tag, handover->row.max_id);
	}
}

static void
report_each(FunctionCallInfo fcinfo, List *subjects, const char *action)
{
	const char *last = NULL;
	ListCell   *cell;

	list_sort(subjects, compare_strings);
	foreach(cell, subjects)
	{
		if (last == NULL || strcmp(last, lfirst(cell)) != 0)
			change_report(fcinfo, lfirst(cell), action);
		last = lfirst(cell);
	}
}

static List *
gapless_tags(void)
{
	List	   *tags = query_store("SELECT DISTINCT biz_tag FROM %s.leaf_counter");
	List	   *uses = gapless_number_uses();
	ListCell   *cell;

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);

		if (use->tag != NULL)
			tags = lappend(tags, pstrdup(use->tag));
	}
	return tags;
}

Datum
leaf_join(PG_FUNCTION_ARGS)
{
	const char *conninfo;
	bool		was_marked;
	bool		had_own_tags;
	List	   *handovers;

	check_not_null(fcinfo, 0, "allocator");
	conninfo = text_to_cstring(PG_GETARG_TEXT_PP(0));
	change_prepare(fcinfo, "leaf_join()");
	check_arguments(conninfo);
	was_marked = database_is_marked();
	had_own_tags = !was_marked && tags_are_known_local();

	change_adopt_setting("leaf.allocator", conninfo);
	change_adopt_setting("leaf.worker_id", "-1");
	join_check_allocator(conninfo);
	handovers = handover_read_columns();
	report_each(fcinfo, gapless_tags(), "stays local");
	report_each(fcinfo, blocks_renew_all(), "new block");
	report_each(fcinfo, query_store("SELECT subject FROM %s.leaf_health WHERE check_name = 'unattached_key'"), "stays local");

	change_begin();
	if (had_own_tags)
		skip_after_failover();
	handovers = handover_complete(handovers);
	mark_write(true);
	hand_over_tags(fcinfo, conninfo, handovers, was_marked);
	change_store_setting(fcinfo, "leaf.allocator", conninfo);
	change_store_setting(fcinfo, "leaf.worker_id", "-1");
	mark_finish_change();
	return (Datum) 0;
}
