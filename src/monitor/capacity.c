/*-------------------------------------------------------------------------
 *
 * capacity.c
 *	  Checks that columns, layouts and worker IDs are not running out.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/column_type.h"
#include "catalog/leaf_worker.h"
#include "monitor/health.h"
#include "runtime/clock.h"
#include "segment/buffer_table.h"
#include "snowflake/layout_type.h"

#define WARNING_PERCENT 75
#define CRITICAL_PERCENT 90

static double
percent_of(int64 used, int64 all)
{
	return 100.0 * (double) used / (double) all;
}

static void
report_nearly_full(const Health *health, double percent, const char *subject, const char *what,
				   const char *hint)
{
	Problem		problem = {
		.check_name = "nearly_full",
		.is_critical = percent > CRITICAL_PERCENT,
		.subject = subject,
		.problem = psprintf("%.1f%% of %s", Min(percent, 100), what),
		.hint = hint,
	};

	health_report(health, &problem);
}

/* The buffers stand in for the row on a node, and while "tags" is NULL. */
static int64
first_unreserved_id(Table *tags, const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	int64		id = 0;

	if (buffer != NULL)
	{
		id = Max(buffer->current.end, buffer->next.end);
		buffer_unlock(buffer);
	}
	if (tags != NULL && lookup_tag(tags, tag))
		id = Max(id, alloc_read_row(tags->row).max_id);
	return id;
}

static void
check_segment_column(const Health *health, Table *tags, Column *column)
{
	const char *tag = column->draw.tag;
	const Column *parent = column_in_parent(column);
	int64		capacity;
	double		percent;

	if (parent != NULL && parent->draw.tag != NULL && strcmp(parent->draw.tag, tag) == 0)
		return;

	capacity = columns_capacity(list_make1(column));
	percent = percent_of(first_unreserved_id(tags, tag), Max(capacity, 1));
	if (percent > WARNING_PERCENT)
		report_nearly_full(health, percent, qualified_column_name(column),
						   psprintf("the IDs up to %lld are used", (long long) capacity),
						   capacity < PG_INT64_MAX ?
						   "Widen the column, and those that reference it, to bigint." :
						   "A tag has no IDs beyond bigint. Find out what has advanced it so far.");
}

static void
check_segment_columns(const Health *health)
{
	Table		tags;
	Blocker		blocker;
	bool		is_open = alloc_begin(&tags, AccessShareLock, &blocker);
	ListCell   *cell;

	foreach(cell, health->columns)
	{
		Column	   *column = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (column->draw.generator == GENERATOR_SEGMENT)
			check_segment_column(health, is_open ? &tags : NULL, column);
	}
	if (is_open)
		table_end(&tags, AccessShareLock);
}

static bool
has_layout(const List *layouts, const Layout *layout)
{
	ListCell   *cell;

	foreach(cell, layouts)
	{
		if (layout_equal(lfirst(cell), layout))
			return true;
	}
	return false;
}

static List *
distinct_layouts(const List *columns)
{
	List	   *layouts = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		Draw	   *draw = &((Column *) lfirst(cell))->draw;

		if (draw->generator == GENERATOR_SNOWFLAKE && !has_layout(layouts, &draw->layout))
			layouts = lappend(layouts, &draw->layout);
	}
	return layouts;
}

static void
check_layout(const Health *health, const Layout *layout)
{
	double		percent = percent_of(wall_clock_ms() - layout->epoch_ms,
									 layout_end_ms(layout) - layout->epoch_ms);

	if (percent > WARNING_PERCENT)
		report_nearly_full(health, percent, layout_to_cstring(layout), "the layout's time has passed",
						   "Draws fail from snowflake_expires_at(layout). Move its columns to a layout that lasts longer.");
}

static void
check_worker_ids(const Health *health, int32 highest_id)
{
	double		percent = percent_of(leases_count_taken(highest_id), highest_id);

	if (percent > WARNING_PERCENT)
		report_nearly_full(health, percent, "leaf_worker",
						   psprintf("the worker IDs from 1 to %d are taken", highest_id),
						   "A node takes a new ID at each start. Shorten leaf.worker_lease, or delete rows that keep IDs needlessly.");
}

void
check_capacity(const Health *health)
{
	List	   *layouts = distinct_layouts(health->columns);
	int32		highest_worker_id = MAX_LEASED_ID;
	ListCell   *cell;

	check_segment_columns(health);
	foreach(cell, layouts)
	{
		const Layout *layout = lfirst(cell);

		check_layout(health, layout);

		/* Of the nodes' layouts we know only those that are used here too. */
		if (layout_max_worker(layout) > 0)
			highest_worker_id = Min(highest_worker_id, layout_max_worker(layout));
	}
	check_worker_ids(health, highest_worker_id);
}
