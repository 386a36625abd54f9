/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  Running SQL on users' tables.
 *
 * Tables are changed by statements, so that privileges are checked and event
 * triggers fire as if the caller had typed them.  The search path must hold
 * pg_catalog alone: the SQL functions that lead here are declared that way.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "rewrite/rewriteDefine.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "schema/schema.h"

/*
 * Become a role whose code is about to run, and keep that code from leaving
 * anything behind for the caller.  An abort undoes this too.
 */
SavedUser
user_switch(Oid role)
{
	SavedUser	saved;

	GetUserIdAndSecContext(&saved.user, &saved.security_context);
	SetUserIdAndSecContext(role, saved.security_context | SECURITY_RESTRICTED_OPERATION);
	saved.guc_level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	return saved;
}

void
user_restore(SavedUser saved)
{
	AtEOXact_GUC(false, saved.guc_level);
	SetUserIdAndSecContext(saved.user, saved.security_context);
}

/* Returns the first column of each row, if there are any, as a C string. */
List *
run_statement(const char *statement)
{
	MemoryContext caller_context = CurrentMemoryContext;
	List	   *values = NIL;
	int			status;

	SPI_connect();
	if ((status = SPI_execute(statement, false, 0)) < 0)
		elog(ERROR, "could not run \"%s\": %s", statement, SPI_result_code_string(status));

	MemoryContextSwitchTo(caller_context);
	for (uint64 row = 0; SPI_tuptable != NULL && row < SPI_processed; row++)
		values = lappend(values, SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, 1));
	SPI_finish();
	return values;
}

/* Have a prepared statement use another role's privileges and user mappings, as a view does. */
void
plan_check_as_role(SPIPlanPtr plan, Oid role)
{
	setRuleCheckAsUser((Node *) ((CachedPlanSource *) linitial(SPI_plan_get_plan_sources(plan)))->query_list, role);
}

static bool
is_partitioned_by_expression(Oid relid)
{
	HeapTuple	key = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(relid));

	return HeapTupleIsValid(key) && !heap_attisnull(key, Anum_pg_partitioned_table_partexprs, NULL);
}

/*
 * Run a statement that recurses to a table's partitions.  Listing them evaluates
 * parts of the partition keys, which are the owner's code.
 */
void
run_on_partitions(const Column *column, const char *statement)
{
	List	   *relids = find_all_inheritors(column->relid, NoLock, NULL);
	ListCell   *cell;

	foreach(cell, relids)
	{
		if (is_partitioned_by_expression(lfirst_oid(cell)))
		{
			SavedUser	caller = user_switch(column->relowner);

			run_statement(statement);
			user_restore(caller);
			return;
		}
	}
	run_statement(statement);
}

/* The column's children are left alone, except that chunks can only go with their table. */
void
column_set_default(const Column *column, const char *expression)
{
	if (!table_is_chunk(column->relid))
		run_statement(psprintf("ALTER TABLE %s%s ALTER %s SET DEFAULT %s", table_is_hypertable(column->relid) ? "" : "ONLY ",
							   relation_label(column->relid), quote_identifier(column->name), expression));
}
