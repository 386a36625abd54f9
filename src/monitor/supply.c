/*-------------------------------------------------------------------------
 *
 * supply.c
 *	  Checks that segments and leases keep coming.
 *
 * Both are asked for ahead of need, so a failure is a warning at first.  It is
 * critical once nothing is left to draw from.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "cluster/cluster.h"
#include "monitor/private.h"
#include "runtime/runtime.h"
#include "segment/segment.h"
#include "snowflake/snowflake.h"

/*
 * On a node, an error that does not name its tag is about the allocator.  Any
 * tag's success then shows that it is over, so that a quiet tag need not try again.
 */
static bool
failure_is_over(const TagBuffer *buffer, const char *error, int64 latest_refill_ms)
{
	bool		is_own = strstr(error, psprintf("tag \"%s\"", (char *) shmem_address(buffer->name))) != NULL;

	return ms_from_timestamp(buffer->stats.last_error_at) <= Max(buffer->growth.reserved_at_ms, is_own ? 0 : latest_refill_ms);
}

typedef struct Survey
{
	int64		latest_refill_ms;
	List	   *problems;
} Survey;

static void
note_refill(TagBuffer *buffer, void *arg)
{
	Survey	   *survey = arg;

	survey->latest_refill_ms = Max(survey->latest_refill_ms, buffer->growth.reserved_at_ms);
}

/* Rows may spill to disk, so they are not made while buffers are locked. */
static void
note_failure(TagBuffer *buffer, void *arg)
{
	Survey	   *survey = arg;
	const char *error = shmem_address(buffer->stats.last_error);
	Problem    *problem;
	int64		next_id;
	int64		buffered;

	if (error == NULL || failure_is_over(buffer, error, survey->latest_refill_ms))
		return;

	buffered = buffer_remaining(buffer, &next_id);
	problem = palloc(sizeof(Problem));
	*problem = (Problem) {
		.check_name = "refill_failing",
		.is_critical = buffered == 0,
		.subject = pstrdup(shmem_address(buffer->name)),
		.problem = pstrdup(error),
		.hint = psprintf("Draws fail once the buffers are empty; they hold %lld. A later draw tries again.",
						 (long long) buffered),
	};
	survey->problems = lappend(survey->problems, problem);
}

void
check_refills(const Health *health)
{
	Survey		survey = {0};
	ListCell   *cell;

	if (health->is_node)
		buffer_table_visit(note_refill, &survey);
	buffer_table_visit(note_failure, &survey);
	foreach(cell, survey.problems)
		health_report(health, lfirst(cell));
}

void
check_lease(const Health *health)
{
	Problem		problem = {.check_name = "lease_failing", .subject = "worker ID"};
	TimeBounds	lease;

	if (!cluster_worker_id_is_usable(DEBUG1) || !cluster_worker_id_is_leased() ||
		(problem.problem = lease_last_error()) == NULL)
		return;

	problem.is_critical = !lease_fetch(&lease) || lease.until_ms <= wall_clock_ms();
	if (problem.is_critical)
		problem.hint = "Snowflake draws fail until one of them gets a lease.";
	else
		problem.hint = psprintf("Snowflake draws fail from %s. A later draw tries again.",
								timestamptz_to_str(timestamp_from_ms(lease.until_ms)));
	health_report(health, &problem);
}
