/*-------------------------------------------------------------------------
 *
 * create.c
 *	  The worker's handlers for requests that create a tag.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"

#include "acl/acl.h"
#include "remote/remote.h"
#include "worker/private.h"

/* Another's uncommitted row would make the insert wait. */
static void
create_here(Task *task)
{
	const Request *request = task->request;
	Blocker    *blocker = &task->reply.blocker;
	Table		table;

	if (!tag_acl_lock(request->name, blocker) || !alloc_begin(&table, RowExclusiveLock, blocker))
	{
		task->reply.outcome = OUTCOME_BLOCKED;
		return;
	}

	*blocker = (Blocker) {.xid = row_writer_in_progress(&table, request->name)};
	table_refresh_snapshot(&table);
	if (TransactionIdIsValid(blocker->xid))
		task->reply.outcome = OUTCOME_BLOCKED;
	else if ((task->reply.changed = !lookup_tag(&table, request->name)))
	{
		if (!request->tag.is_scope)
			edit_reset_new_tag(request->name);
		alloc_insert(&table, request->name, &request->tag);
	}
	table_end(&table, NoLock);
}

/* A draw is about to follow, so the same commit brings a scope's segment.  A key's needs a lower bound. */
static void
create_and_reserve(Task *task)
{
	create_here(task);
	if (task->reply.changed && task->request->tag.is_scope)
		write_segment(task);
}

static void
create_on_allocator(Task *task)
{
	const Request *request = task->request;

	if (!request->tag.is_scope)
		elog(ERROR, "a node can create only the tag of a scope");
	task->reply.changed = allocator_create_scope(request->name, request->tag.parent_length);
}

/* Grants are local.  Without this row the node has to go by the tag's name. */
static void
record_scope(Task *task)
{
	const Request *request = task->request;
	Blocker		blocker;

	if (!RecoveryInProgress() && tag_acl_lock(request->name, &blocker))
		tag_acl_created(request->name, InvalidOid, pnstrdup(request->name, request->tag.parent_length));
}

static void
publish_first_segment(Task *task)
{
	if (task->buffer != NULL)
		publish_segment(task);
}

const RequestHandler create_handler = {
	.call_allocator = create_on_allocator,
	.record = record_scope,
	.write = create_and_reserve,
	.publish = publish_first_segment,
	.conclude = conclude_refill,
};

const RequestHandler node_create_handler = {.write = create_here};

static void
advance_on_allocator(Task *task)
{
	task->reply.changed = allocator_advance(task->request->name, &task->request->tag, task->request->range.floor == 0);
}

const RequestHandler remote_advance_handler = {.call_allocator = advance_on_allocator};

static void
inspect_on_allocator(Task *task)
{
	task->reply.changed = allocator_inspect(task->request->name, &task->reply.reservation.range.end);
}

const RequestHandler remote_inspect_handler = {.call_allocator = inspect_on_allocator};
