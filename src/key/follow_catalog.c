/*-------------------------------------------------------------------------
 *
 * follow_catalog.c
 *	  Following triggers, as pg_trigger has them.
 *
 * A trigger that referred to its column, in UPDATE OF or in WHEN, would keep the
 * column from being widened or dropped.  So its arguments only describe the
 * column, by name and by tag, and either is enough to find it when the other
 * has changed.  Unlike a column's number, both survive a dump.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "key/private.h"
#include "runtime/compat.h"
#include "runtime/runtime.h"

/* This spares databases that follow nothing any further look. */
bool
follow_triggers_exist(void)
{
	Oid			function = leaf_function_oid(FUNCTION_FOLLOW_ROW);
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(ProcedureRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(function));
	return catalog_has_row(DependRelationId, DependReferenceIndexId, lengthof(keys), keys);
}

/*
 * Changes whenever a row of a catalog is written, but not when it is frozen or
 * moved.  While its writer runs, its address tells that one's versions apart.
 */
uint64
catalog_row_version(HeapTuple row)
{
	TransactionId writer = HeapTupleHeaderGetRawXmin(row->t_data);

	if (!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
		return writer;
	return hash_bytes_extended((const unsigned char *) &row->t_self, sizeof(ItemPointerData), writer);
}

FollowTrigger *
follow_trigger_from_row(HeapTuple tuple, TupleDesc desc)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	FollowTrigger *trigger = palloc0(sizeof(FollowTrigger));
	bool		isnull;
	Datum		packed = heap_getattr(tuple, Anum_pg_trigger_tgargs, desc, &isnull);
	const char *arguments = VARDATA_ANY(DatumGetByteaPP(packed));

	trigger->oid = form->oid;
	trigger->relid = form->tgrelid;
	trigger->name = pstrdup(NameStr(form->tgname));
	trigger->enabled = form->tgenabled;
	trigger->is_clone = OidIsValid(form->tgparentid);
	trigger->column_name = pstrdup(form->tgnargs > 0 ? arguments : "");
	if (form->tgnargs > 1)
		trigger->tag = pstrdup(arguments + strlen(arguments) + 1);
	trigger->version = catalog_row_version(tuple);
	return trigger;
}

List *
follow_triggers(Oid relid)
{
	Oid			function = leaf_function_oid(FUNCTION_FOLLOW_ROW);
	List	   *triggers = NIL;
	Relation	catalog;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	if (!OidIsValid(function) || (!OidIsValid(relid) && !follow_triggers_exist()))
		return NIL;

	if (OidIsValid(relid))
		ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	else
		ScanKeyInit(&key, Anum_pg_trigger_tgfoid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(function));

	catalog = table_open(TriggerRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, TriggerRelidNameIndexId, OidIsValid(relid), NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		if (((Form_pg_trigger) GETSTRUCT(tuple))->tgfoid == function)
			triggers = lappend(triggers, follow_trigger_from_row(tuple, RelationGetDescr(catalog)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return triggers;
}

static bool
is_named_by(const Column *column, const FollowTrigger *trigger)
{
	return strcmp(column->name, trigger->column_name) == 0;
}

/* How well a column fits a trigger's arguments; 0 if not at all, or if it has another */
static int
resemblance(const Column *column, const FollowTrigger *trigger, const List *siblings)
{
	ListCell   *cell;

	if (!draws_numbers(&column->draw))
		return 0;
	if (is_named_by(column, trigger))
		return draws_from(column, trigger->tag) ? 3 : 1;

	foreach(cell, siblings)
	{
		const FollowTrigger *sibling = lfirst(cell);

		if (is_named_by(column, sibling) && draws_from(column, sibling->tag))
			return 0;
	}
	return draws_from(column, trigger->tag) ? 2 : 0;
}

/* A partition need not have the default that its parent gives to routed rows. */
static const Column *
closest_column(const FollowTrigger *trigger)
{
	List	   *columns = columns_of_table(trigger->relid);
	List	   *siblings = follow_triggers(trigger->relid);
	List	   *ancestors = trigger->is_clone ? get_partition_ancestors(trigger->relid) : NIL;
	const Column *best = NULL;
	int			best_score = 0;
	ListCell   *cell;

	foreach(cell, ancestors)
		columns = list_concat(columns, columns_of_table(lfirst_oid(cell)));
	foreach(cell, columns)
	{
		int			score = resemblance(lfirst(cell), trigger, siblings);

		if (score > best_score)
		{
			best = lfirst(cell);
			best_score = score;
		}
	}
	return best;
}

/*
 * The column that a trigger follows, or NULL if that is gone or has left leaf.
 * For a partition, the result's "draw" and "holder" may be its parent's.
 */
Column *
follow_trigger_column(const FollowTrigger *trigger)
{
	Column	   *column = column_named(trigger->relid, trigger->column_name);
	const Column *closest;

	if (column != NULL && draws_from(column, trigger->tag))
		return column;

	if ((closest = closest_column(trigger)) == NULL || (column = column_named(trigger->relid, closest->name)) == NULL)
		return NULL;
	column->draw = closest->draw;
	column->holder = closest->holder;
	return column;
}

List *
undone_keys(Oid relid)
{
	List	   *triggers = follow_triggers(relid);
	List	   *keys = NIL;
	ListCell   *cell;

	foreach(cell, triggers)
	{
		const FollowTrigger *trigger = lfirst(cell);
		UndoneKey	key = {column_named(trigger->relid, trigger->column_name), trigger->tag};

		if (!trigger->is_clone && key.column != NULL && key.column->draw.generator == GENERATOR_NONE &&
			follow_trigger_column(trigger) == NULL)
			keys = lappend(keys, memcpy(palloc(sizeof(key)), &key, sizeof(key)));
	}
	return keys;
}
