/*-------------------------------------------------------------------------
 *
 * triggers.c
 *	  The worker's handler that restores a table's triggers for a subscription.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "acl/acl.h"
#include "store/store.h"
#include "worker/private.h"

static bool
restore(const Table *table, const char *name, Blocker *blocker)
{
	if (strcmp(name, "leaf_alloc") == 0)
		return alloc_restore_triggers(table, blocker);
	return trigger_restore(table->relation, strcmp(name, "leaf_grant") == 0 ? GRANT_EDIT_TRIGGER : MERGE_TRIGGER, blocker);
}

static void
restore_triggers(Task *task)
{
	const char *name = task->request->name;
	Blocker    *blocker = &task->reply.blocker;
	bool		restored = false;
	Table		table;

	if (table_begin(&table, extension_relid(name, false), RowExclusiveLock, blocker))
	{
		restored = restore(&table, name, blocker);
		table_end(&table, NoLock);
	}
	if (!restored)
		task->reply.outcome = OUTCOME_BLOCKED;
}

const RequestHandler restore_triggers_handler = {.write = restore_triggers, .may_be_lost = true};
