/*-------------------------------------------------------------------------
 *
 * subscriber.c
 *	  Stopping a replicated row that our triggers have not seen.
 *
 * pg_restore --disable-triggers leaves our triggers as ordinary ones, which
 * logical replication skips.  A CHECK constraint is then the only code of ours
 * that runs.  It can neither alter the row nor turn an insert into an update.  So
 * it has the worker restore the triggers, and makes the change come again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "replication/logicalworker.h"
#include "storage/ipc.h"
#include "utils/rel.h"

#include "request/request.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_replicated);
PG_FUNCTION_INFO_V1(leaf_replicated_support);

static bool
is_replicating(void)
{
	return SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA && applying_replicated_change();
}

/*
 * A caller that does not have the table open is writing to a copy made with LIKE.
 * One that keeps the worker out has truncated the table, or has itself disabled
 * the triggers.
 */
static bool
triggers_were_skipped(Oid relid)
{
	Table		table;
	bool		skipped;

	if (merge_trigger_has_fired(relid))
		return false;
	table_begin(&table, relid, AccessShareLock, NULL);
	skipped = table.relation->rd_refcnt > 1 && !table_is_held(&table);
	table_end(&table, AccessShareLock);
	return skipped;
}

static bool
keep_local(RequestState *state, const void *arg)
{
	state->request.allocator = NULL;
	return true;
}

/* What this transaction restored would be rolled back with it. */
static void
restore_triggers(const char *table)
{
	RequestState state;

	request_run(&state, REQUEST_RESTORE_TRIGGERS, table, leaf_refill_timeout, keep_local, NULL);
}

/* An error could disable a subscription.  Its workers exit like this when it is altered. */
static void
start_over(const char *table)
{
	if (IsLogicalWorker())
	{
		ereport(LOG, errmsg("logical replication worker will restart because the triggers of %s have been restored", table));
		proc_exit(0);
	}
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not apply a change to %s without its triggers", table),
			errhint("They have been restored. Apply the transaction again."));
}

Datum
leaf_replicated(PG_FUNCTION_ARGS)
{
	const char *table = NameStr(*PG_GETARG_NAME(0));

	if (is_replicating() && triggers_were_skipped(extension_relid(table, false)))
	{
		restore_triggers(table);
		start_over(table);
	}
	PG_RETURN_BOOL(true);
}

/* Other writers are spared the call, and the need of a right to make it. */
Datum
leaf_replicated_support(PG_FUNCTION_ARGS)
{
	const Node *request = (const Node *) PG_GETARG_POINTER(0);

	PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) && !is_replicating() ? makeBoolConst(true, false) : NULL);
}
