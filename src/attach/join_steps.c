/*-------------------------------------------------------------------------
 *
 * join_steps.c
 *	  The steps that a join and a leave have in common.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/dbcommands.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "schema/schema.h"

/* A transaction block could hold up all refills, or undo half of the change. */
void
change_prepare(FunctionCallInfo fcinfo, const char *function)
{
	if (!superuser())
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to call %s", function));
	PreventCommandDuringRecovery(function);
	PreventCommandIfReadOnly(function);
	PreventInTransactionBlock(true, function);
	check_read_committed(psprintf("call %s", function));
	if (citus_place() >= CITUS_COORDINATOR)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot call %s in a Citus cluster", function),
				errdetail("Its coordinator is the allocator of its workers."));

	InitMaterializedSRF(fcinfo, 0);
	require_durable_commit();
	mark_prepare_change();
}

/* Those would outrank the database's, and leave some connections as they were. */
static void
check_role_settings(const char *name, const char *value)
{
	List	   *resets = run_statement(psprintf("SELECT format('ALTER ROLE %%s%%s RESET %s', setrole::regrole, ' IN DATABASE ' || quote_ident(datname))"
												" FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) setting"
												" WHERE setrole <> 0 AND setdatabase IN (0, %u)"
												" AND starts_with(lower(setting), '%s=') AND setting <> '%s=' || %s ORDER BY 1",
												name, MyDatabaseId, name, name, quote_literal_cstr(value)));

	if (resets != NIL)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s is set for a role, which overrides the database's value", name),
				errhint("Run %s, and end that role's connections.", (char *) linitial(resets)));
}

/* Check a setting, and give it to the rest of this call. */
void
change_adopt_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, ERROR, false);
	check_role_settings(name, value);
}

/*
 * Stop the tags where they are.  Whoever holds a row of leaf_alloc may yet need
 * the mark's lock, so that comes second.
 */
void
change_begin(void)
{
	LockRelationOid(extension_relid("leaf_alloc", false), ExclusiveLock);
	mark_begin_change();
}

void
change_store_setting(FunctionCallInfo fcinfo, const char *name, const char *value)
{
	run_statement(psprintf("ALTER DATABASE %s SET %s = %s",
						   quote_identifier(get_database_name(MyDatabaseId)), name, quote_literal_cstr(value)));
	change_report(fcinfo, name, "set");
}

/* A tag that was ahead already is not worth a row. */
void
change_report_tag(FunctionCallInfo fcinfo, const Handover *handover)
{
	if (handover->found < handover->row.max_id)
		change_report(fcinfo, handover->tag, handover->found == NO_SUCH_TAG ? "created" : "advanced");
}

/* Add a row to the function's result. */
void
change_report(FunctionCallInfo fcinfo, const char *subject, const char *action)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	Datum		values[] = {CStringGetTextDatum(subject), CStringGetTextDatum(action)};
	bool		nulls[lengthof(values)] = {0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}
