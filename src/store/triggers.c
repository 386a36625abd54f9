/*-------------------------------------------------------------------------
 *
 * triggers.c
 *	  Keeping our own triggers on leaf's tables in working order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "store/store.h"

/* NULL if there is none.  Any catalog access can free it. */
const Trigger *
trigger_named(Relation relation, const char *name)
{
	const TriggerDesc *all = relation->trigdesc;

	for (int i = 0; all != NULL && i < all->numtriggers; i++)
	{
		if (strcmp(all->triggers[i].tgname, name) == 0)
			return &all->triggers[i];
	}
	return NULL;
}

/* One of our own triggers; an error if it is gone. */
bool
trigger_always_fires(Relation relation, const char *name)
{
	const Trigger *trigger = trigger_named(relation, name);

	if (trigger == NULL)
		report_altered(RelationGetRelationName(relation), psprintf("trigger \"%s\" has been dropped or renamed", name));
	return trigger->tgenabled == TRIGGER_FIRES_ALWAYS;
}

/* A copy of a trigger's row, or NULL. */
static HeapTuple
fetch_trigger(Relation catalog, Oid relid, const char *name)
{
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	ScanKeyInit(&keys[1], Anum_pg_trigger_tgname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(name));
	scan = systable_beginscan(catalog, TriggerRelidNameIndexId, true, NULL, 2, keys);
	tuple = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);
	return tuple;
}

/*
 * Make one of our triggers ENABLE ALWAYS again.  Tools that disable all triggers
 * enable them as ordinary ones, which logical replication does not fire.
 *
 * The caller's RowExclusiveLock keeps ALTER TABLE out.  The lock that ALTER
 * TABLE takes would wait for every writer, among them perhaps the very
 * transaction that waits for us, so we take just enough to exclude our like.
 */
bool
trigger_restore(Relation relation, const char *name, Blocker *blocker)
{
	Oid			relid = RelationGetRelid(relation);
	Relation	catalog;
	HeapTuple	tuple;

	if (likely(trigger_always_fires(relation, name)))
		return true;
	if (!lock_or_report(relid, ShareUpdateExclusiveLock, blocker))
		return false;

	catalog = table_open(TriggerRelationId, RowExclusiveLock);
	if ((tuple = fetch_trigger(catalog, relid, name)) == NULL)
		elog(ERROR, "could not find trigger \"%s\"", name);
	((Form_pg_trigger) GETSTRUCT(tuple))->tgenabled = TRIGGER_FIRES_ALWAYS;
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);

	CacheInvalidateRelcache(relation);
	CommandCounterIncrement();
	return true;
}

/* Changes whenever the trigger is altered.  Takes no lock on its table. */
uint64
trigger_version(Oid relid, const char *name)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	HeapTuple	tuple = fetch_trigger(catalog, relid, name);

	table_close(catalog, AccessShareLock);
	if (tuple == NULL)
		return 0;
	return (uint64) HeapTupleHeaderGetRawXmin(tuple->t_data) << 32 |
		(uint32) (ItemPointerGetBlockNumber(&tuple->t_self) << 16 | ItemPointerGetOffsetNumber(&tuple->t_self));
}
