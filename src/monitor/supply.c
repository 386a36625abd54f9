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

#include "monitor/health.h"
#include "runtime/clock.h"
#include "segment/buffer_table.h"
#include "snowflake/lease.h"

/* Rows may spill to disk, so they are not made while buffers are locked. */
static void
collect_failing_buffer(TagBuffer *buffer, void *arg)
{
	List	  **problems = arg;
	const char *error = shmem_address(buffer->stats.last_error);
	Problem    *problem;
	int64		next_id;
	int64		buffered;

	if (error == NULL || ms_from_timestamp(buffer->stats.last_error_at) <= buffer->growth.reserved_at_ms)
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
	*problems = lappend(*problems, problem);
}

void
check_refills(const Health *health)
{
	List	   *problems = NIL;
	ListCell   *cell;

	buffer_table_visit(collect_failing_buffer, &problems);
	foreach(cell, problems)
		health_report(health, lfirst(cell));
}

void
check_lease(const Health *health)
{
	Problem		problem = {.check_name = "lease_failing", .subject = "worker ID"};
	TimeBounds	lease;

	if (!settings_worker_id_is_usable(DEBUG1) || !settings_worker_id_is_leased() ||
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
