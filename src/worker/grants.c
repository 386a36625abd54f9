/*-------------------------------------------------------------------------
 *
 * grants.c
 *	  The worker's handler for requests that copy grants from a Citus coordinator.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "acl/acl.h"
#include "remote/remote.h"
#include "worker/private.h"

/* A scope's grants include its parent's.  Edited rows could make those a circle. */
static void
fetch_grants(Task *task)
{
	const char *tag = task->request->name;

	while (tag != NULL && list_length(task->grants) < MAX_TAG_CHARS)
	{
		TagGrants  *grants = allocator_grants(tag);

		task->grants = lappend(task->grants, grants);
		tag = grants->parent;
	}
}

static void
store_grants(Task *task)
{
	ListCell   *cell;

	foreach(cell, task->grants)
	{
		if (task_is_running(task) && !tag_acl_store_copy(lfirst(cell), &task->reply.blocker))
			task->reply.outcome = OUTCOME_BLOCKED;
	}
}

const RequestHandler grants_handler = {.call_allocator = fetch_grants, .record = store_grants, .may_be_lost = true};

/* Call when a request for a range has ended.  This is how a revocation arrives. */
void
refresh_grants(const Task *task)
{
	Request		request = *task->request;

	if (!request.source.is_citus_worker || !task_is_running(task) || RecoveryInProgress())
		return;
	request.kind = REQUEST_GRANTS;
	request.in_background = true;
	request.contended_by = InvalidTransactionId;
	queue_submit(&request);
}
