/*-------------------------------------------------------------------------
 *
 * capacity.c
 *	  What counts as nearly full, and checks that layouts and worker IDs are not.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "monitor/private.h"
#include "runtime/runtime.h"
#include "snowflake/snowflake.h"
#include "store/store.h"

#define WARNING_PERCENT 75
#define CRITICAL_PERCENT 90

static double
percent_of(int64 used, int64 all)
{
	return 100.0 * (double) used / (double) Max(all, 1);
}

bool
is_nearly_full(int64 used, int64 all)
{
	return percent_of(used, all) > WARNING_PERCENT;
}

void
report_nearly_full(const Health *health, int64 used, int64 all, const char *subject, const char *what,
				   const char *hint)
{
	double		percent = percent_of(used, all);
	Problem		problem = {
		.check_name = "nearly_full",
		.is_critical = percent > CRITICAL_PERCENT,
		.subject = subject,
		.problem = psprintf("%.1f%% of %s", Min(percent, 100), what),
		.hint = hint,
	};

	health_report(health, &problem);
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
	int64		passed_ms = wall_clock_ms() - layout->epoch_ms;
	int64		life_ms = layout_end_ms(layout) - layout->epoch_ms;

	if (is_nearly_full(passed_ms, life_ms))
		report_nearly_full(health, passed_ms, life_ms, layout_to_cstring(layout), "the layout's time has passed",
						   "Draws fail from snowflake_expires_at(layout). Move its columns to a layout that lasts longer.");
}

static void
check_worker_ids(const Health *health, int32 highest_id)
{
	int			taken = leases_count_taken(highest_id);

	if (is_nearly_full(taken, highest_id))
		report_nearly_full(health, taken, highest_id, "leaf_worker",
						   psprintf("the worker IDs from 1 to %d are taken", highest_id),
						   "A node takes a new ID at each start. Shorten leaf.worker_lease, or delete rows that keep IDs needlessly.");
}

void
check_layouts(const Health *health)
{
	List	   *layouts = distinct_layouts(health->columns);
	int32		highest_worker_id = MAX_LEASED_ID;
	ListCell   *cell;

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
