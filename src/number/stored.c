/*-------------------------------------------------------------------------
 *
 * stored.c
 *	  The numbers that a numbering trigger's table holds.
 *
 * We look only in a unique index of exactly the scope's columns and the number.
 * That is cheap, and shows that a number is meant to occur once in its scope.
 *
 * The index is read directly.  A query would miss the rows that the index would
 * nevertheless enforce: those that are uncommitted, newer than the snapshot, or
 * hidden by row security.  Under SERIALIZABLE it would also take predicate locks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "number/private.h"
#include "schema/schema.h"

#define NO_ARGUMENT (-1)

/* An open scan of one scope's rows, in all their versions */
typedef struct Probe
{
	Relation	table;
	Relation	index;
	SysScanDesc scan;
	AttrNumber	number;
	ScanDirection downward;
} Probe;

/* Which of the trigger's arguments names this column? */
static int
argument_of_column(const Trigger *trigger, Relation table, AttrNumber attnum)
{
	for (int i = 0; attnum > 0 && i < trigger->tgnargs; i++)
	{
		if (i != ARG_TAG && strcmp(trigger->tgargs[i], NameStr(TupleDescAttr(RelationGetDescr(table), attnum - 1)->attname)) == 0)
			return i;
	}
	return NO_ARGUMENT;
}

static bool
match_columns(const Trigger *trigger, Relation table, HeapTuple definition, NumberIndex *index)
{
	const FormData_pg_index *form = (Form_pg_index) GETSTRUCT(definition);
	Bitmapset  *seen = NULL;

	if (!form->indisunique || !form->indisvalid || form->indnkeyatts != trigger->tgnargs - 1 ||
		!heap_attisnull(definition, Anum_pg_index_indpred, NULL))
		return false;

	for (int i = 0; i < form->indnkeyatts; i++)
	{
		int			argument = argument_of_column(trigger, table, form->indkey.values[i]);

		if (argument == NO_ARGUMENT || bms_is_member(argument, seen))
			return false;
		seen = bms_add_member(seen, argument);
		index->arguments[i] = argument;
	}
	return true;
}

static bool
is_btree(Oid oid)
{
	Relation	index = index_open(oid, AccessShareLock);
	bool		result = index->rd_rel->relam == BTREE_AM_OID;

	index_close(index, NoLock);
	return result;
}

/* Of several, one that ends in the number finds a scope's highest soonest. */
static List *
add_index_of(List *indexes, const Trigger *trigger, Relation table)
{
	List	   *oids = table->rd_rel->relam == HEAP_TABLE_AM_OID ? RelationGetIndexList(table) : NIL;
	NumberIndex best = {0};
	int			arbiters = 0;
	ListCell   *cell;

	foreach(cell, oids)
	{
		NumberIndex index = {.table = RelationGetRelid(table), .oid = lfirst_oid(cell)};
		HeapTuple	definition = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index.oid));
		const FormData_pg_index *form;

		if (!HeapTupleIsValid(definition))
			continue;
		form = (Form_pg_index) GETSTRUCT(definition);
		arbiters += form->indisunique || form->indisexclusion;
		if (match_columns(trigger, table, definition, &index) && is_btree(index.oid) &&
			(!OidIsValid(best.oid) || index.arguments[trigger->tgnargs - 2] == ARG_COLUMN))
			best = index;
	}
	best.has_rivals = arbiters > 1;
	return OidIsValid(best.oid) ? lappend(indexes, memcpy(palloc(sizeof(best)), &best, sizeof(best))) : indexes;
}

static bool
is_partitioned_by_scope(const Trigger *trigger, Relation table)
{
	HeapTuple	tuple = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(RelationGetRelid(table)));
	const FormData_pg_partitioned_table *key = (Form_pg_partitioned_table) GETSTRUCT(tuple);

	for (int i = 0; i < key->partnatts; i++)
	{
		if (argument_of_column(trigger, table, key->partattrs.values[i]) < ARG_SCOPE)
			return false;
	}
	return true;
}

static bool
inherits_trigger(Relation table, const char *name)
{
	const Trigger *trigger = trigger_named(table, name);

	return trigger != NULL && trigger->tgisclone;
}

/*
 * The highest ancestor that can divide a scope among its partitions, if any.  A
 * trigger that was made for one partition has nothing to do with the others.
 */
static Oid
find_dividing_ancestor(const Trigger *trigger, Oid relid, bool for_update)
{
	Oid			ancestor = InvalidOid;

	for (bool inherited = trigger->tgisclone; inherited;)
	{
		Relation	parent;

		relid = get_partition_parent(relid, true);
		parent = table_open(relid, AccessShareLock);
		if (for_update || !is_partitioned_by_scope(trigger, parent))
			ancestor = relid;
		inherited = inherits_trigger(parent, trigger->tgname);
		table_close(parent, NoLock);
	}
	return ancestor;
}

List *
number_indexes(const Trigger *trigger, Relation table, bool for_update)
{
	List	   *indexes = add_index_of(NIL, trigger, table);
	Oid			ancestor = indexes != NIL || for_update ? find_dividing_ancestor(trigger, RelationGetRelid(table), for_update) : InvalidOid;
	List	   *relatives = OidIsValid(ancestor) ? find_all_inheritors(ancestor, AccessShareLock, NULL) : NIL;
	ListCell   *cell;

	foreach(cell, relatives)
	{
		Relation	relative = table_open(lfirst_oid(cell), NoLock);

		if (relative != table && relative->rd_rel->relkind == RELKIND_RELATION)
			indexes = add_index_of(indexes, trigger, relative);
		table_close(relative, NoLock);
	}
	return indexes;
}

static void
set_key(ScanKey key, Relation index, int column, StrategyNumber strategy, Oid type, Datum value)
{
	Oid			operator = get_opfamily_member(index->rd_opfamily[column], index->rd_opcintype[column], type, (int16) strategy);

	if (!OidIsValid(operator))
		elog(ERROR, "missing operator %d for column %d of index \"%s\"", strategy, column + 1, RelationGetRelationName(index));
	ScanKeyEntryInitialize(key, 0, index->rd_index->indkey.values[column], strategy, type,
						   index->rd_indcollation[column], get_opcode(operator), value);
}

/* Look for the numbers that compare with the given one as the strategy says. */
static Probe
probe_begin(const NumberIndex *index, const Datum *scope, StrategyNumber strategy, int64 number)
{
	Probe		probe = {.table = table_open(index->table, NoLock), .index = index_open(index->oid, NoLock)};
	int			count = IndexRelationGetNumberOfKeyAttributes(probe.index);
	ScanKeyData keys[INDEX_MAX_KEYS];

	for (int i = 0; i < count; i++)
	{
		if (index->arguments[i] != ARG_COLUMN)
		{
			set_key(&keys[i], probe.index, i, BTEqualStrategyNumber, probe.index->rd_opcintype[i],
					scope[index->arguments[i] - ARG_SCOPE]);
			continue;
		}
		set_key(&keys[i], probe.index, i, strategy, INT8OID, Int64GetDatum(number));
		probe.number = probe.index->rd_index->indkey.values[i];
		probe.downward = (probe.index->rd_indoption[i] & INDOPTION_DESC) ? ForwardScanDirection : BackwardScanDirection;
	}
	probe.scan = systable_beginscan_ordered(probe.table, probe.index, SnapshotAny, count, keys);
	return probe;
}

static HeapTuple
probe_next(const Probe *probe)
{
	CHECK_FOR_INTERRUPTS();
	return systable_getnext_ordered(probe->scan, probe->downward);
}

static void
probe_end(const Probe *probe)
{
	systable_endscan_ordered(probe->scan);
	index_close(probe->index, NoLock);
	table_close(probe->table, NoLock);
}

/* A dirty scan alone can miss a row whose update commits while it runs. */
static bool
row_counts(const Probe *probe)
{
	SnapshotData dirty;

	InitDirtySnapshot(dirty);
	return table_tuple_satisfies_snapshot(probe->table, probe->scan->slot, &dirty) ||
		table_tuple_satisfies_snapshot(probe->table, probe->scan->slot, GetActiveSnapshot());
}

/* Find the highest of the numbers that compare so with *number. */
static bool
find_number(const NumberIndex *index, const Datum *scope, StrategyNumber strategy, int64 *number)
{
	Probe		probe = probe_begin(index, scope, strategy, *number);
	bool		found = false;

	while (!found && probe_next(&probe) != NULL)
		found = row_counts(&probe);
	if (found)
	{
		Oid			type = TupleDescAttr(RelationGetDescr(probe.table), probe.number - 1)->atttypid;

		*number = id_from_value(row_get(probe.scan->slot, probe.number), getBaseType(type));
	}
	probe_end(&probe);
	return found;
}

bool
stored_contains(const StoredNumbers *stored, int64 number)
{
	ListCell   *cell;

	foreach(cell, stored->indexes)
	{
		if (find_number(lfirst(cell), stored->scope, BTEqualStrategyNumber, &number))
			return true;
	}
	return false;
}

int64
stored_highest(const StoredNumbers *stored, int64 at_least)
{
	int64		highest = at_least;
	ListCell   *cell;

	foreach(cell, stored->indexes)
		find_number(lfirst(cell), stored->scope, BTGreaterStrategyNumber, &highest);
	return highest;
}

/* Has this transaction given the number to a row, even to one that is gone again? */
bool
number_was_written(const NumberIndex *index, const Datum *scope, int64 number)
{
	Probe		probe = probe_begin(index, scope, BTEqualStrategyNumber, number);
	HeapTuple	row;
	bool		found = false;

	while (!found && (row = probe_next(&probe)) != NULL)
		found = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data));
	probe_end(&probe);
	return found;
}
