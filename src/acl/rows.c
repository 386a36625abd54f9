/*-------------------------------------------------------------------------
 *
 * rows.c
 *	  Reading and writing the rows of leaf_grant.
 *
 * A row names its role twice.  The column "role" decides.  The name in "grantee" is
 * only the key, which a subscriber needs to stay the same when a role is renamed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "acl/private.h"
#include "store/store.h"

static const TableColumn leaf_grant_columns[] = {
	{"biz_tag", VARCHAROID},
	{"grantee", NAMEOID},
	{"granted", BOOLOID},
	{"parent", VARCHAROID},
	{NULL}
};

/* Our type has no fixed OID, but a size that no type of PostgreSQL's has. */
static bool
has_role_column(TupleDesc desc)
{
	const FormData_pg_attribute *column;

	if (desc->natts < Anum_leaf_grant_role)
		return false;
	column = TupleDescAttr(desc, Anum_leaf_grant_role - 1);
	return strcmp(NameStr(column->attname), "role") == 0 && column->attlen == sizeof(RoleRef);
}

void
grants_check_shape(Relation relation)
{
	TupleDesc	desc = RelationGetDescr(relation);

	check_table_shape(relation, leaf_grant_columns);
	if (!has_role_column(desc))
		report_altered("leaf_grant", "column \"role\" has been dropped, renamed or given another type");

	/* Our scans would miss rows, and so open their tags. */
	if (TupleDescAttr(desc, Anum_leaf_grant_biz_tag - 1)->attcollation != C_COLLATION_OID)
		report_altered("leaf_grant", "column \"biz_tag\" does not have collation \"C\"");
}

/* As table_begin(), and false too if the extension is gone. */
bool
grants_begin(Table *table, LOCKMODE mode, Blocker *blocker)
{
	Oid			relid = extension_relid("leaf_grant", true);

	if (!OidIsValid(relid) || !table_begin(table, relid, mode, blocker))
		return false;
	grants_check_shape(table->relation);
	return true;
}

/* When the trigger that announces edits fires, as in pg_trigger.tgenabled */
char
grants_trigger_state(const Table *table)
{
	const Trigger *trigger = trigger_named(table->relation, GRANT_EDIT_TRIGGER);

	return trigger != NULL ? trigger->tgenabled : TRIGGER_DISABLED;
}

/* Scan a tag's rows, or all rows for NULL. */
static SysScanDesc
scan_grants(const Table *table, const char *tag, Snapshot snapshot)
{
	ScanKeyData key;

	if (tag == NULL)
		return systable_beginscan(table->relation, InvalidOid, false, snapshot, 0, NULL);

	ScanKeyInit(&key, Anum_leaf_grant_biz_tag, BTEqualStrategyNumber, F_TEXTEQ, CStringGetTextDatum(tag));
	return systable_beginscan(table->relation, table->primary_key, true, snapshot, 1, &key);
}

static GrantRow *
read_row(TupleTableSlot *slot)
{
	GrantRow   *row = palloc0(sizeof(GrantRow));

	row->grantee = pstrdup(NameStr(*DatumGetName(row_get(slot, Anum_leaf_grant_grantee))));
	row->granted = DatumGetBool(row_get(slot, Anum_leaf_grant_granted));
	if (!slot_attisnull(slot, Anum_leaf_grant_parent))
		row->parent = TextDatumGetCString(row_get(slot, Anum_leaf_grant_parent));
	if (!slot_attisnull(slot, Anum_leaf_grant_role))
		row->role = *(const RoleRef *) DatumGetPointer(row_get(slot, Anum_leaf_grant_role));
	else
		namestrcpy(&row->role.name, row->grantee);
	return row;
}

List *
grants_read(const Table *table, const char *tag)
{
	SysScanDesc scan = scan_grants(table, tag, table->snapshot);
	List	   *rows = NIL;

	while (systable_getnext(scan) != NULL)
		rows = lappend(rows, read_row(scan->slot));
	systable_endscan(scan);
	return rows;
}

static bool
rows_equal(const GrantRow *a, const GrantRow *b)
{
	return strcmp(a->grantee, b->grantee) == 0 && a->granted == b->granted &&
		memcmp(&a->role, &b->role, sizeof(RoleRef)) == 0 &&
		(a->parent == NULL || b->parent == NULL ? a->parent == b->parent : strcmp(a->parent, b->parent) == 0);
}

static bool
rows_contain(const List *rows, const GrantRow *row)
{
	ListCell   *cell;

	foreach(cell, rows)
	{
		if (rows_equal(lfirst(cell), row))
			return true;
	}
	return false;
}

/* Delete the row that a scan has found, unless another transaction just has. */
static void
delete_found_row(Table *table, SysScanDesc scan)
{
	TM_FailureData failure;
	TM_Result	result = table_tuple_lock(table->relation, &scan->slot->tts_tid, table->snapshot, table->row,
										  GetCurrentCommandId(true), LockTupleExclusive, LockWaitBlock,
										  TUPLE_LOCK_FLAG_FIND_LAST_VERSION, &failure);

	if (result == TM_Ok)
		table_delete_row(table);
}

static void
insert_row(Table *table, const char *tag, const GrantRow *row)
{
	TupleTableSlot *draft = table_draft_row(table, false);

	row_set(draft, Anum_leaf_grant_biz_tag, CStringGetTextDatum(tag));
	row_set(draft, Anum_leaf_grant_grantee, DirectFunctionCall1(namein, CStringGetDatum(row->grantee)));
	row_set(draft, Anum_leaf_grant_granted, BoolGetDatum(row->granted));
	if (row->parent != NULL)
		row_set(draft, Anum_leaf_grant_parent, CStringGetTextDatum(row->parent));
	if (!grant_is_public(row))
		row_set(draft, Anum_leaf_grant_role, PointerGetDatum(&row->role));
	table_store_row(table, draft, false);
}

/*
 * Make these a tag's rows.  None is updated, since a subscriber ignores the
 * update of a row that it lacks.
 */
void
grants_write(Table *table, const char *tag, const List *rows)
{
	SysScanDesc scan = scan_grants(table, tag, table->snapshot);
	List	   *present = NIL;
	ListCell   *cell;

	while (systable_getnext(scan) != NULL)
	{
		GrantRow   *row = read_row(scan->slot);

		if (rows_contain(rows, row))
			present = lappend(present, row);
		else
			delete_found_row(table, scan);
	}
	systable_endscan(scan);

	foreach(cell, rows)
	{
		if (!rows_contain(present, lfirst(cell)))
			insert_row(table, tag, lfirst(cell));
	}
	table_refresh_snapshot(table);
}

/* Delete the rows of all tags that are in leaf_alloc. */
void
grants_delete_of_tags(Table *table)
{
	SysScanDesc scan = scan_grants(table, NULL, table->snapshot);
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "leaf grants", ALLOCSET_DEFAULT_SIZES);
	Table		alloc;

	alloc_begin(&alloc, AccessShareLock, NULL);
	while (systable_getnext(scan) != NULL)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		if (lookup_tag(&alloc, TextDatumGetCString(row_get(scan->slot, Anum_leaf_grant_biz_tag))))
			delete_found_row(table, scan);
		MemoryContextSwitchTo(caller_context);
		MemoryContextReset(scratch);
	}
	table_end(&alloc, AccessShareLock);
	systable_endscan(scan);
	MemoryContextDelete(scratch);
}

void
grants_delete_one(Table *table, const char *tag, const char *grantee)
{
	SysScanDesc scan = scan_grants(table, tag, table->snapshot);

	while (systable_getnext(scan) != NULL)
	{
		if (strcmp(read_row(scan->slot)->grantee, grantee) == 0)
			delete_found_row(table, scan);
	}
	systable_endscan(scan);
}

/* A transaction that passes the test, and has written or locked a tag's row. */
TransactionId
grants_writer(const Table *table, const char *tag, bool (*test) (TransactionId))
{
	SysScanDesc scan = scan_grants(table, tag, SnapshotAny);
	TransactionId writer = InvalidTransactionId;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		HeapTupleHeader header = tuple->t_data;

		if (test(HeapTupleHeaderGetXmin(header)))
			writer = HeapTupleHeaderGetXmin(header);
		if (!(header->t_infomask & (HEAP_XMAX_INVALID | HEAP_XMAX_IS_MULTI)) && test(HeapTupleHeaderGetRawXmax(header)))
			writer = HeapTupleHeaderGetRawXmax(header);
	}
	systable_endscan(scan);
	return writer;
}
