/*-------------------------------------------------------------------------
 *
 * shmem.c
 *	  Creating and finding the shared state.
 *
 * Nothing is reserved at server start.  The first process that needs it makes
 * a small control struct, and a dynamic area for everything else.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "runtime/compat.h"
#include "runtime/shmem.h"

LeafShared *leaf_shared;
dsa_area   *leaf_area;
LeafDatabase *leaf_database;

static void
initialize_shared(void *memory)
{
	LeafShared *shared = memory;

	memset(shared, 0, sizeof(LeafShared));
	shared->tranche_id = LWLockNewTrancheId();
	LWLockInitialize(&shared->lock, shared->tranche_id);
	shared->area = DSM_HANDLE_INVALID;
	pg_atomic_init_u64(&shared->last_generation, 0);
	pg_atomic_init_u64(&shared->bounds_version, 1);
	pg_atomic_init_u64(&shared->clock_resets, 0);
	pg_atomic_init_u64(&shared->last_clock_ms, 0);
	pg_atomic_init_u64(&shared->clock_steps, 0);
	for (size_t i = 0; i < lengthof(shared->ticks); i++)
		pg_atomic_init_u64(&shared->ticks[i], 0);
}

static void
attach_area(void)
{
	MemoryContext caller_context = MemoryContextSwitchTo(TopMemoryContext);
	dsa_area   *area;

	leaf_shared = compat_named_shmem("leaf", sizeof(LeafShared), initialize_shared);
	LWLockRegisterTranche(leaf_shared->tranche_id, "leaf");

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (leaf_shared->area == DSM_HANDLE_INVALID)
	{
		area = dsa_create(leaf_shared->tranche_id);
		dsa_pin(area);
		leaf_shared->area = dsa_get_handle(area);
	}
	else
		area = dsa_attach(leaf_shared->area);
	LWLockRelease(&leaf_shared->lock);

	dsa_pin_mapping(area);
	leaf_area = area;
	MemoryContextSwitchTo(caller_context);
}

static void
read_database_row(TransactionId *xmin, Oid *owner)
{
	HeapTuple	tuple = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);
	*xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	*owner = ((Form_pg_database) GETSTRUCT(tuple))->datdba;
	ReleaseSysCache(tuple);
}

static LeafDatabase *
find_database(Oid oid)
{
	foreach_database(database)
	{
		if (database->oid == oid)
			return database;
	}
	return NULL;
}

static LeafDatabase *
add_database(void)
{
	dsa_pointer pointer = dsa_allocate0(leaf_area, sizeof(LeafDatabase));
	LeafDatabase *database = shmem_address(pointer);

	database->oid = MyDatabaseId;
	pg_atomic_init_u64(&database->own_allocator_id, 0);
	LWLockInitialize(&database->lock, leaf_shared->tranche_id);

	database->next = leaf_shared->databases;
	leaf_shared->databases = pointer;
	return database;
}

/* Leave a database's state to the sweep, unless it is in use after all. */
static void
mark_dropped(LeafDatabase *database)
{
	if (database != NULL && database->attached == 0)
	{
		database->oid = InvalidOid;
		database->launch_queue_pos = 0;
	}
}

static void
detach_database(int code, Datum arg)
{
	/* A fatal error may have struck while we held the lock. */
	LWLockReleaseAll();

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	leaf_database->attached--;
	LWLockRelease(&leaf_shared->lock);
}

/*
 * Set leaf_shared, leaf_area and leaf_database, and say whether the last had
 * to be created.  Needs a transaction.
 *
 * A new database may have a dropped one's OID, but not the xmin of its
 * pg_database row.  ALTER DATABASE changes that xmin too; mistaking it for a
 * drop costs only what a restart would.  While any process is attached the
 * database cannot have been dropped, so there is never more than one state in
 * use.
 */
bool
shmem_attach(void)
{
	TransactionId incarnation;
	Oid			owner;
	LeafDatabase *database;
	bool		is_new;

	if (likely(leaf_database != NULL))
		return false;
	if (leaf_area == NULL)
		attach_area();
	read_database_row(&incarnation, &owner);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	database = find_database(MyDatabaseId);
	if (database != NULL && database->incarnation != incarnation)
		mark_dropped(database);
	is_new = database == NULL || database->oid != MyDatabaseId;
	if (is_new)
		database = add_database();
	database->incarnation = incarnation;
	database->owner = owner;
	database->attached++;
	LWLockRelease(&leaf_shared->lock);

	leaf_database = database;
	before_shmem_exit(detach_database, 0);
	return is_new;
}

/* Mark the state of databases that are gone from the catalog. */
void
shmem_find_dropped_databases(void)
{
	List	   *unattached = NIL;
	ListCell   *cell;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	foreach_database(database)
	{
		if (database->attached == 0 && OidIsValid(database->oid))
			unattached = lappend_oid(unattached, database->oid);
	}
	LWLockRelease(&leaf_shared->lock);

	foreach(cell, unattached)
	{
		if (SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(lfirst_oid(cell))))
			continue;
		LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
		mark_dropped(find_database(lfirst_oid(cell)));
		LWLockRelease(&leaf_shared->lock);
	}
	list_free(unattached);
}

/* Take one marked state off the list, for the caller to free. */
dsa_pointer
shmem_unlink_dropped_database(void)
{
	dsa_pointer *link = &leaf_shared->databases;
	dsa_pointer pointer;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	while (DsaPointerIsValid(pointer = *link))
	{
		LeafDatabase *database = shmem_address(pointer);

		if (!OidIsValid(database->oid))
		{
			*link = database->next;
			break;
		}
		link = &database->next;
	}
	LWLockRelease(&leaf_shared->lock);
	return pointer;
}

dsa_pointer
shmem_copy_string(const char *string)
{
	Size		size = strlen(string) + 1;
	dsa_pointer pointer = dsa_allocate(leaf_area, size);

	memcpy(shmem_address(pointer), string, size);
	return pointer;
}

/* Free what a pointer points to, if anything, and clear it. */
void
shmem_free(dsa_pointer *pointer)
{
	if (DsaPointerIsValid(*pointer))
		dsa_free(leaf_area, *pointer);
	*pointer = InvalidDsaPointer;
}
