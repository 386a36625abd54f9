/*-------------------------------------------------------------------------
 *
 * shmem.c
 *	  Creating and finding the shared state.
 *
 * The first process that needs it makes it, in a dynamic area.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sys/stat.h>

#include "catalog/pg_database.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/ipc.h"
#include "utils/syscache.h"

#include "runtime/compat.h"
#include "runtime/private.h"

LeafShared *leaf_shared;
dsa_area   *leaf_area;
LeafDatabase *leaf_database;

static void
clock_state_init(ClockState *clock)
{
	pg_atomic_init_u64(&clock->bounds_version, 1);
	pg_atomic_init_u64(&clock->clock_resets, 0);
	pg_atomic_init_u64(&clock->last_clock_ms, 0);
	pg_atomic_init_u64(&clock->clock_steps, 0);
	pg_atomic_init_u64(&clock->uuid_tick, 0);
	for (size_t i = 0; i < lengthof(clock->ticks); i++)
		pg_atomic_init_u64(&clock->ticks[i], 0);
	for (size_t i = 0; i < lengthof(clock->coarse_keys); i++)
		pg_atomic_init_u32(&clock->coarse_keys[i], 0);
}

static void
initialize_shared(void *memory, int tranche_id)
{
	LeafShared *shared = memory;

	shared->tranche_id = tranche_id;
	LWLockInitialize(&shared->lock, tranche_id);
	pg_atomic_init_u64(&shared->last_generation, 0);
	clock_state_init(&shared->clock);
}

/*
 * A new database may have a dropped one's OID, and catalogs that are copies of
 * the same template's.  Its row in pg_database is new, but so it is after any
 * GRANT.  What tells them apart is a file that is written just once.
 */
static uint64
read_incarnation(void)
{
	const char *path = psprintf("%s/PG_VERSION", DatabasePath);
	struct stat file;

	if (stat(path, &file) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not stat file \"%s\": %m", path));
	return hash_combine64(file.st_ino, (uint64) file.st_mtime * 1000000000 + compat_mtime_ns(file));
}

/* Needs a transaction. */
Oid
shmem_database_owner(void)
{
	return GetSysCacheOid1(DATABASEOID, Anum_pg_database_datdba, ObjectIdGetDatum(MyDatabaseId));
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
	pg_atomic_init_u64(&database->buffer_count, 0);
	pg_atomic_init_u64(&database->give_backs, 0);
	pg_atomic_init_u64(&database->mark_changes, 0);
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

/* A server that only draws snowflake IDs has no worker to do this. */
static void
free_dropped_databases_without_tags(void)
{
	dsa_pointer pointer;

	shmem_find_dropped_databases();
	while (DsaPointerIsValid(pointer = shmem_unlink_dropped_database(true)))
		dsa_free(leaf_area, pointer);
}

/*
 * Set leaf_shared, leaf_area and leaf_database.  Needs a transaction.
 *
 * While any process is attached the database cannot have been dropped, so there
 * is never more than one state in use.
 */
void
shmem_attach(void)
{
	uint64		incarnation;
	Oid			owner;
	LeafDatabase *database;
	bool		is_new;

	if (likely(leaf_database != NULL))
		return;
	if (leaf_shared == NULL)
		leaf_shared = anchor_attach(&leaf_area, sizeof(LeafShared), initialize_shared);
	incarnation = read_incarnation();
	owner = shmem_database_owner();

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
	if (is_new)
		free_dropped_databases_without_tags();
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

static bool
owns_memory(const LeafDatabase *database)
{
	return DsaPointerIsValid(database->tags) || database->last_serial != 0;
}

/* Take one marked state off the list, for the caller to free. */
dsa_pointer
shmem_unlink_dropped_database(bool only_if_bare)
{
	dsa_pointer *link = &leaf_shared->databases;
	dsa_pointer pointer;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	while (DsaPointerIsValid(pointer = *link))
	{
		LeafDatabase *database = shmem_address(pointer);

		if (!OidIsValid(database->oid) && !(only_if_bare && owns_memory(database)))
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
