/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Noticing changes to leaf_alloc that its triggers did not see.
 *
 * Fixture loaders and pg_restore disable the triggers, edit or truncate the table,
 * and enable them again.  We cannot see the edit, but we can see that the triggers
 * are not those that the buffers were filled under.  Each process looks when it
 * first needs a buffer, and after each invalidation of the table's cache entry.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/syscache.h"

#include "segment/private.h"

bool		buffers_need_verifying = true;

static Oid	alloc_relid;
static uint64 invalidations;

static void
note_invalidation(Oid relid)
{
	if (relid == alloc_relid || !OidIsValid(relid) || !OidIsValid(alloc_relid))
	{
		invalidations++;
		buffers_need_verifying = true;
		cache_version++;
	}
}

/* Record the table only afterwards, or others might rely on the old buffers. */
static void
reset_buffers(uint64 triggers, Oid file, bool forget)
{
	buffer_table_reset_local(forget);

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	leaf_database->alloc_triggers = triggers;
	leaf_database->alloc_file = file;
	LWLockRelease(&leaf_database->lock);
}

/*
 * A new file alone is the work of VACUUM FULL or the like, which should have
 * lowered nothing.  So the floors stay, to catch it if it has.
 */
static void
compare(uint64 triggers, Oid file)
{
	bool		same_triggers;
	bool		same_file;

	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	same_triggers = leaf_database->alloc_triggers == triggers;
	same_file = leaf_database->alloc_file == file;
	LWLockRelease(&leaf_database->lock);

	if (!same_triggers)
		private_discard_all();
	if (!same_triggers || !same_file)
		reset_buffers(triggers, file, !same_triggers);
}

/* Takes no lock on the table, which must not hold up buffered draws. */
void
buffers_verify_now(void)
{
	uint64		invalidations_before;

	on_relation_change(note_invalidation);
	shmem_attach();
	alloc_relid = extension_relid("leaf_alloc", true);
	invalidations_before = invalidations;
	compare(alloc_triggers_version(alloc_relid),
			GetSysCacheOid1(RELOID, Anum_pg_class_relfilenode, ObjectIdGetDatum(alloc_relid)));
	buffers_need_verifying = invalidations != invalidations_before;
}
