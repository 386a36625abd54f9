/*-------------------------------------------------------------------------
 *
 * directory.c
 *	  Which tables may follow a tag.
 *
 * No index leads from a tag to its tables, and a new connection cannot afford to
 * read every default in the database.  So connections share a directory of the
 * defaults and following triggers that name a tag.  It only has to miss none.
 * A domain can get another default, and a column another domain, with no new OID.
 * So it lists all domains, and each lookup reads their defaults.
 *
 * Nothing tells us of a new one, but it has a new OID.  So each lookup searches the
 * catalogs for the OIDs that have been assigned since the directory was last
 * complete, and as a rule finds none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "key/private.h"
#include "runtime/runtime.h"

/* Starting afresh clears out stale entries.  No OID counter comes round this soon. */
#define LIFETIME_MS (10 * 60 * 1000)

/* Under this key are the domains.  No tag has it. */
#define DOMAINS_KEY 0

#define directory_size(count) (offsetof(Directory, entries) + (count) * sizeof(DirectoryEntry))

/* A private copy, while it is brought up to date */
typedef struct Update
{
	Directory  *directory;
	int			capacity;
	Oid			from;			/* the OIDs to look for */
	Oid			until;
} Update;

typedef struct Catalog
{
	Oid			relid;
	Oid			index;			/* on the OID, which is the first column */
	void		(*read_row) (Update *update, HeapTuple row, TupleDesc desc);
} Catalog;

static uint32
hash_tag(const char *tag)
{
	return tag_name_hash(tag) | 1;
}

static void
add_entry(Update *update, uint32 key, Oid object)
{
	if (update->directory->count == update->capacity)
	{
		update->capacity = update->capacity * 2 + 1;
		update->directory = repalloc(update->directory, directory_size(update->capacity));
	}
	update->directory->entries[update->directory->count++] = (DirectoryEntry) {key, object};
}

static void
read_default(Update *update, HeapTuple row, TupleDesc desc)
{
	bool		isnull;
	Node	   *expression = stringToNode(TextDatumGetCString(heap_getattr(row, Anum_pg_attrdef_adbin, desc, &isnull)));
	const char *tag = draw_from_expression(expression).tag;

	if (tag != NULL)
		add_entry(update, hash_tag(tag), ((Form_pg_attrdef) GETSTRUCT(row))->adrelid);
}

static void
read_trigger(Update *update, HeapTuple row, TupleDesc desc)
{
	const FollowTrigger *trigger;

	if (((Form_pg_trigger) GETSTRUCT(row))->tgfoid != leaf_function_oid(FUNCTION_FOLLOW_ROW))
		return;
	trigger = follow_trigger_from_row(row, desc);
	if (trigger->tag != NULL)
		add_entry(update, hash_tag(trigger->tag), trigger->relid);
}

static void
read_type(Update *update, HeapTuple row, TupleDesc desc)
{
	const FormData_pg_type *type = (Form_pg_type) GETSTRUCT(row);

	if (type->typtype == TYPTYPE_DOMAIN && type->oid >= FirstNormalObjectId)
		add_entry(update, DOMAINS_KEY, type->oid);
}

static const Catalog catalogs[] = {
	{AttrDefaultRelationId, AttrDefaultOidIndexId, read_default},
	{TriggerRelationId, TriggerOidIndexId, read_trigger},
	{TypeRelationId, TypeOidIndexId, read_type},
};

static SysScanDesc
begin_scan(const Update *update, const Catalog *catalog)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], 1, BTGreaterEqualStrategyNumber, F_OIDGE, ObjectIdGetDatum(update->from));
	ScanKeyInit(&keys[1], 1, BTLessEqualStrategyNumber, F_OIDLE, ObjectIdGetDatum(update->until));
	return systable_beginscan(table_open(catalog->relid, AccessShareLock), catalog->index, true, SnapshotAny,
							  lengthof(keys), keys);
}

static void
end_scan(SysScanDesc scan)
{
	Relation	relation = scan->heap_rel;

	systable_endscan(scan);
	table_close(relation, AccessShareLock);
}

static bool
has_new_rows(const Update *update)
{
	bool		found = false;

	for (int i = 0; !found && i < (int) lengthof(catalogs); i++)
	{
		SysScanDesc scan = begin_scan(update, &catalogs[i]);

		found = systable_getnext(scan) != NULL;
		end_scan(scan);
	}
	return found;
}

/*
 * Others must find what we have deleted, should we roll back.  A row that another
 * transaction is inserting may vanish while we read it, and is left for later.
 */
static void
read_catalog(Update *update, const Catalog *catalog)
{
	SysScanDesc scan;
	HeapTuple	row;

	/* Whoever has taken an OID holds a conflicting lock until its row is in. */
	if (ConditionalLockRelationOid(catalog->relid, ShareLock))
		UnlockRelationOid(catalog->relid, ShareLock);
	else
		update->directory->complete_below = update->from;

	scan = begin_scan(update, catalog);
	while ((row = systable_getnext(scan)) != NULL)
	{
		SnapshotData dirty;

		CHECK_FOR_INTERRUPTS();
		InitDirtySnapshot(dirty);
		if (!table_tuple_satisfies_snapshot(scan->heap_rel, scan->slot, &dirty) &&
			!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetUpdateXid(row->t_data)))
			continue;

		if (!TransactionIdIsValid(dirty.xmin))
			catalog->read_row(update, row, RelationGetDescr(scan->heap_rel));
		else
			update->directory->complete_below = Min(update->directory->complete_below, DatumGetObjectId(row_get(scan->slot, 1)));
	}
	end_scan(scan);
}

static int
compare_entries(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(DirectoryEntry));
}

/* Any copy is right by itself, so the last writer may win. */
static void
share(Directory *directory)
{
	dsa_pointer pointer;
	dsa_pointer replaced;

	qsort(directory->entries, directory->count, sizeof(DirectoryEntry), compare_entries);
	directory->count = (int) qunique(directory->entries, directory->count, sizeof(DirectoryEntry), compare_entries);
	pointer = dsa_allocate(leaf_area, directory_size(directory->count));
	memcpy(shmem_address(pointer), directory, directory_size(directory->count));

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	replaced = leaf_database->directory;
	leaf_database->directory = pointer;
	LWLockRelease(&leaf_database->lock);
	shmem_free(&replaced);
}

/* NULL if there is none. */
static Directory *
copy_shared(void)
{
	const Directory *shared;
	Directory  *copy = NULL;

	shmem_attach();
	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	if ((shared = shmem_address(leaf_database->directory)) != NULL)
		copy = memcpy(palloc(directory_size(shared->count)), shared, directory_size(shared->count));
	LWLockRelease(&leaf_database->lock);
	return copy;
}

static const Directory *
current_directory(void)
{
	Directory  *copy = copy_shared();
	Oid			latest = GetNewObjectId();
	Update		update;
	Snapshot	for_toast;

	if (copy == NULL || latest < copy->complete_below || steady_clock_ms() - copy->built_at > LIFETIME_MS)
	{
		update = (Update) {palloc0(directory_size(0)), 0, InvalidOid, OID_MAX};
		update.directory->built_at = steady_clock_ms();
	}
	else
	{
		update = (Update) {copy, copy->count, copy->complete_below, latest};
		if (!has_new_rows(&update))
			return copy;
	}

	update.directory->complete_below = latest;
	for_toast = RegisterSnapshot(GetLatestSnapshot());
	for (int i = 0; i < (int) lengthof(catalogs); i++)
		read_catalog(&update, &catalogs[i]);
	UnregisterSnapshot(for_toast);

	share(update.directory);
	return update.directory;
}

static List *
look_up(const Directory *directory, uint32 key)
{
	List	   *objects = NIL;

	for (int i = 0; i < directory->count; i++)
	{
		if (directory->entries[i].key == key)
			objects = lappend_oid(objects, directory->entries[i].object);
	}
	return objects;
}

static List *
tables_with_type(Oid type)
{
	List	   *rows = dependents_of(TypeRelationId, type);
	List	   *relids = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		const FormData_pg_depend *row = lfirst(cell);

		if (row->classid == RelationRelationId)
			relids = lappend_oid(relids, row->objid);
	}
	return relids;
}

/* OIDs, among them perhaps some of tables that have left the tag or are gone.  Not for a standby. */
List *
directory_tables(const char *tag, bool *has_domains)
{
	const Directory *directory = current_directory();
	List	   *relids = look_up(directory, hash_tag(tag));
	List	   *domains = look_up(directory, DOMAINS_KEY);
	ListCell   *cell;

	foreach(cell, domains)
	{
		const char *named = draw_from_expression(domain_default(lfirst_oid(cell))).tag;

		if (named != NULL && strcmp(named, tag) == 0)
			relids = list_concat(relids, tables_with_type(lfirst_oid(cell)));
	}
	*has_domains = domains != NIL;
	return relids;
}
