/*-------------------------------------------------------------------------
 *
 * table.c
 *	  Direct access to the extension's own tables.
 *
 * SQL would not do.  The worker is a superuser in a database whose owner
 * controls the search path and may have added triggers; it must never wait for
 * a lock; and a backend must see the latest rows, whatever its own snapshot.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "runtime/compat.h"
#include "store/store.h"

/*
 * We read columns by number and trust their types, so a table that has been
 * altered must not get that far.  It may have further columns.
 */
void
check_table_shape(Relation relation, const TableColumn *columns)
{
	const char *name = RelationGetRelationName(relation);
	TupleDesc	desc = RelationGetDescr(relation);

	if (relation->rd_rel->relam != HEAP_TABLE_AM_OID || !RelationIsPermanent(relation))
		report_altered(name, "it is not a logged heap table");

	for (int i = 0; columns[i].name != NULL; i++)
	{
		const FormData_pg_attribute *column = i < desc->natts ? TupleDescAttr(desc, i) : NULL;

		if (!OidIsValid(columns[i].type))
			continue;
		if (column == NULL || strcmp(NameStr(column->attname), columns[i].name) != 0)
			report_altered(name, psprintf("column \"%s\" has been dropped or renamed", columns[i].name));
		else if (column->atttypid != columns[i].type && !(i == 0 && column->atttypid == TEXTOID && columns[i].type == VARCHAROID))
			report_altered(name, psprintf("column \"%s\" is not of type %s",
										  columns[i].name, format_type_be(columns[i].type)));
	}
}

void
report_null_column(const TupleTableSlot *row, AttrNumber column)
{
	report_altered(get_rel_name(row->tts_tableOid),
				   psprintf("column \"%s\" is null",
							NameStr(TupleDescAttr(row->tts_tupleDescriptor, column - 1)->attname)));
}

/* Lock a relation.  Given a blocker, do not wait, but describe it there. */
bool
lock_or_report(Oid relid, LOCKMODE mode, Blocker *blocker)
{
	if (blocker == NULL)
		LockRelationOid(relid, mode);
	else if (!ConditionalLockRelationOid(relid, mode))
	{
		*blocker = (Blocker) {.relid = relid, .mode = mode};
		return false;
	}
	return true;
}

/*
 * Open a table.  Given a blocker, wait for no lock, now or on a later use of
 * the indexes, but describe it there and return false.
 */
bool
table_begin(Table *table, Oid relid, LOCKMODE mode, Blocker *blocker)
{
	List	   *indexes;
	ListCell   *cell;

	if (blocker != NULL && !lock_or_report(relid, mode, blocker))
		return false;
	table->relation = try_table_open(relid, mode);
	if (table->relation == NULL)
		report_not_installed();

	/* This sets rd_pkindex, until the next lock that we take resets it. */
	indexes = RelationGetIndexList(table->relation);
	table->primary_key = table->relation->rd_pkindex;
	if (!OidIsValid(table->primary_key))
		report_altered(RelationGetRelationName(table->relation), "it has no primary key");
	foreach(cell, indexes)
	{
		if (blocker != NULL && !lock_or_report(lfirst_oid(cell), RowExclusiveLock, blocker))
		{
			table_close(table->relation, NoLock);
			return false;
		}
	}
	list_free(indexes);

	table->row = table_slot_create(table->relation, NULL);
	table->snapshot = InvalidSnapshot;
	table_refresh_snapshot(table);
	return true;
}

/* See all that is committed by now, and all that this transaction has done. */
void
table_refresh_snapshot(Table *table)
{
	UnregisterSnapshot(table->snapshot);
	CommandCounterIncrement();
	table->snapshot = RegisterSnapshot(GetLatestSnapshot());
}

void
table_end(Table *table, LOCKMODE release)
{
	ExecDropSingleTupleTableSlot(table->row);
	UnregisterSnapshot(table->snapshot);
	table_close(table->relation, release);
}

/* Columns that have been added to the table may need their defaults. */
static void
fill_defaults(const Table *table, TupleTableSlot *draft)
{
	ExprContext *context = CreateStandaloneExprContext();

	PushActiveSnapshot(table->snapshot);
	for (int i = 0; i < draft->tts_tupleDescriptor->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(draft->tts_tupleDescriptor, i);
		Expr	   *value = column->attisdropped || column->attgenerated ? NULL :
		(Expr *) build_column_default(table->relation, i + 1);

		if (value != NULL)
			draft->tts_values[i] = ExecEvalExpr(ExecInitExpr(expression_planner(value), NULL),
												context, &draft->tts_isnull[i]);
	}
	PopActiveSnapshot();
	FreeExprContext(context, true);
}

/* A row to fill with row_set(): a copy of the row at hand, or the defaults. */
TupleTableSlot *
table_draft_row(const Table *table, bool copy_row)
{
	TupleTableSlot *draft = MakeSingleTupleTableSlot(RelationGetDescr(table->relation), &TTSOpsVirtual);

	if (copy_row)
		return ExecCopySlot(draft, table->row);
	fill_defaults(table, ExecStoreAllNullTuple(draft));
	return draft;
}

/* Prepare the CHECK constraints as the executor would, but for the one that misses our triggers. */
static void
prepare_checks(ResultRelInfo *target, EState *estate)
{
	const TupleConstr *constraints = RelationGetDescr(target->ri_RelationDesc)->constr;
	int			count = constraints != NULL ? constraints->num_check : 0;
	ExprState **states = palloc0(count * sizeof(ExprState *));

	for (int i = 0; i < count; i++)
	{
		const ConstrCheck *check = &constraints->check[i];

		if (strcmp(check->ccname, REPLICATED_CHECK) != 0)
			states[i] = ExecPrepareExpr(compat_check_expression(check, target->ri_RelationDesc), estate);
	}
	compat_check_states(target) = states;
}

/* Without a draft, delete the row at hand. */
static void
write_row(Table *table, TupleTableSlot *draft, bool replace_row)
{
	EState	   *estate = CreateExecutorState();
	MemoryContext caller_context = MemoryContextSwitchTo(estate->es_query_cxt);
	ResultRelInfo *target = makeNode(ResultRelInfo);

	estate->es_snapshot = table->snapshot;
	InitResultRelInfo(target, table->relation, 0, NULL, 0);
	keep_capture_triggers(target);

	PushActiveSnapshot(table->snapshot);
	if (draft != NULL)
		prepare_checks(target, estate);
	AfterTriggerBeginQuery();
	ExecOpenIndices(target, false);
	if (draft == NULL)
		ExecSimpleRelationDelete(target, estate, NULL, table->row);
	else if (replace_row)
		ExecSimpleRelationUpdate(target, estate, NULL, table->row, draft);
	else
		ExecSimpleRelationInsert(target, estate, draft);
	ExecCloseIndices(target);
	AfterTriggerEndQuery(estate);
	PopActiveSnapshot();

	ExecResetTupleTable(estate->es_tupleTable, false);
	ExecCloseResultRelations(estate);
	MemoryContextSwitchTo(caller_context);
	FreeExecutorState(estate);
	CommandCounterIncrement();
}

/*
 * Write a draft, as a new row or in place of the row at hand, which must be
 * locked.  Indexes and constraints, which only a superuser can add, are
 * maintained.  See capture.c for the few triggers that fire.  The draft is
 * freed.
 */
void
table_store_row(Table *table, TupleTableSlot *draft, bool replace_row)
{
	write_row(table, draft, replace_row);
	ExecDropSingleTupleTableSlot(draft);
}

/* Delete the row at hand, which must be locked. */
void
table_delete_row(Table *table)
{
	write_row(table, NULL, true);
}

/*
 * Wait in the worker's stead.  This is an ordinary lock wait, which the
 * deadlock detector sees and lock_timeout ends.
 */
void
blocker_wait(const Blocker *blocker)
{
	if (TransactionIdIsValid(blocker->xid))
	{
		if (!TransactionIdIsCurrentTransactionId(blocker->xid))
			XactLockTableWait(blocker->xid, NULL, NULL, XLTW_None);
	}
	else if (OidIsValid(blocker->relid))
	{
		LockRelationOid(blocker->relid, blocker->mode);
		UnlockRelationOid(blocker->relid, blocker->mode);
	}
}

/*
 * Have this transaction's commit wait for the disk and the synchronous standby.
 * If a crash or a failover lost it, the IDs or numbers that it drew would come
 * again.
 */
void
require_durable_commit(void)
{
	if (synchronous_commit < SYNCHRONOUS_COMMIT_ON)
		set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}
