/*-------------------------------------------------------------------------
 *
 * leases.c
 *	  The worker's handlers for requests that lease a worker ID.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "cluster/cluster.h"
#include "remote/remote.h"
#include "snowflake/snowflake.h"
#include "store/store.h"
#include "worker/private.h"

static void
grant_here(Task *task, const LeaseRequest *ask)
{
	if (grant_lease(task->request->name, ask, &task->reply.lease, &task->reply.blocker))
		mark_served();
	else
		task->reply.outcome = OUTCOME_BLOCKED;
}

static void
check_lease(Task *task)
{
	task->finished = lease_suffices(task->request);
}

static void
fetch_lease(Task *task)
{
	LeaseRequest ask = lease_complete_request(task->request);

	task->reply.lease = allocator_lease(task->request->name, &ask);
}

static void
record_lease(Task *task)
{
	mark_as_node();
}

static void
write_own_lease(Task *task)
{
	LeaseRequest ask = lease_complete_request(task->request);

	grant_here(task, &ask);
}

static void
publish_lease(Task *task)
{
	lease_install(task->request, &task->reply.lease);
	lease_note_error(NULL);
}

static void
conclude_lease(Task *task)
{
	if (task->reply.outcome == OUTCOME_FAILED)
		lease_note_error(task->reply.message);
	else if (task->reply.outcome == OUTCOME_BLOCKED)
		lease_note_error("another transaction holds or awaits a lock on leaf_worker");
}

const RequestHandler lease_handler = {
	.check = check_lease,
	.call_allocator = fetch_lease,
	.record = record_lease,
	.write = write_own_lease,
	.publish = publish_lease,
	.conclude = conclude_lease,
};

static void
write_node_lease(Task *task)
{
	grant_here(task, &task->request->lease);
}

const RequestHandler node_lease_handler = {.write = write_node_lease, .shares_round = true};
