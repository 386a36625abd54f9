/*-------------------------------------------------------------------------
 *
 * task.c
 *	  What the handlers' steps share.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "acl/acl.h"
#include "worker/private.h"

/* Open leaf_alloc and lock the task's row.  On false it is closed again. */
bool
task_lock_row(Task *task, Table *table, bool missing_ok)
{
	Blocker    *blocker = &task->reply.blocker;
	RowLockResult result = ROW_BLOCKED;

	if (alloc_begin(table, RowExclusiveLock, blocker))
	{
		/*
		 * The tool that has been at these triggers has been at leaf_grant's
		 * too.
		 */
		if (!alloc_triggers_always_fire(table))
			tag_acl_restore_trigger();
		if (alloc_restore_triggers(table, blocker))
			result = alloc_lock_row(table, task->request->name, blocker);
		buffers_verify();
		if (result == ROW_LOCKED)
			return true;
		table_end(table, NoLock);
	}

	if (result == ROW_BLOCKED)
		task->reply.outcome = OUTCOME_BLOCKED;
	else if (!missing_ok)
		report_missing_tag(task->request->name);
	return false;
}
