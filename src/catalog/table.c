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

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "executor/executor.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/table.h"

/* The extension's OID and schema, both invalid if it is not installed. */
static Oid
find_extension(Oid *schema)
{
	Relation	catalog = table_open(ExtensionRelationId, AccessShareLock);
	Oid			extension = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("leaf"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	*schema = InvalidOid;
	if (HeapTupleIsValid(tuple))
	{
		extension = ((Form_pg_extension) GETSTRUCT(tuple))->oid;
		*schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return extension;
}

static void
report_not_installed(void)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("extension \"leaf\" has been dropped, or its creation is not yet committed"));
}

/* The OID of one of the extension's relations. */
Oid
extension_relid(const char *name, bool missing_ok)
{
	Oid			schema;
	Oid			extension = find_extension(&schema);
	Oid			relid = get_relname_relid(name, schema);

	/* The extension may just have been dropped, and the name be a user's. */
	if (OidIsValid(relid) && getExtensionOfObject(RelationRelationId, relid) == extension)
		return relid;
	if (!missing_ok)
		report_not_installed();
	return InvalidOid;
}

static bool
lock_or_report(Oid relid, LOCKMODE mode, Blocker *blocker)
{
	if (ConditionalLockRelationOid(relid, mode))
		return true;
	*blocker = (Blocker) {.relid = relid, .mode = mode};
	return false;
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

/* A row to fill with row_set(): a copy of the row at hand, or all nulls. */
TupleTableSlot *
table_draft_row(const Table *table, bool copy_row)
{
	TupleDesc	desc = RelationGetDescr(table->relation);
	TupleTableSlot *draft = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);

	return copy_row ? ExecCopySlot(draft, table->row) : ExecStoreAllNullTuple(draft);
}

/*
 * Write a draft, as a new row or in place of the row at hand, which must be
 * locked.  Indexes and constraints, which only a superuser can add, are
 * maintained; no trigger fires.  The draft is freed.
 */
void
table_store_row(Table *table, TupleTableSlot *draft, bool replace_row)
{
	EState	   *estate = CreateExecutorState();
	MemoryContext caller_context = MemoryContextSwitchTo(estate->es_query_cxt);
	ResultRelInfo *target = makeNode(ResultRelInfo);

	estate->es_snapshot = table->snapshot;
	InitResultRelInfo(target, table->relation, 0, NULL, 0);
	target->ri_TrigDesc = NULL;

	ExecOpenIndices(target, false);
	if (replace_row)
		ExecSimpleRelationUpdate(target, estate, NULL, table->row, draft);
	else
		ExecSimpleRelationInsert(target, estate, draft);
	ExecCloseIndices(target);

	MemoryContextSwitchTo(caller_context);
	FreeExecutorState(estate);
	ExecDropSingleTupleTableSlot(draft);
	CommandCounterIncrement();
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
