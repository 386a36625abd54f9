/*-------------------------------------------------------------------------
 *
 * mark.c
 *	  The lasting mark of a node, and changing it while clients draw.
 *
 * A dump or a template can lose leaf.allocator, and the copy would then count on
 * from its own tags, through IDs that the allocator gives to others.  So a node
 * is marked in leaf_node, a sequence, which is dumped.
 *
 * A join or a leave changes the mark, the database's settings and the tags
 * together.  Three things make that one step for everybody else:
 *
 * - It holds the mark's lock, which whoever reads the mark or the settings waits
 *	 for.  The worker holds it in share mode while it serves a request.
 * - It counts itself in shared memory.  A connection that finds a new count reads
 *	 the database's settings again, which PostgreSQL does only as it starts.
 * - A request carries the count that its settings belong to, and the worker sends
 *	 it back if that is not the present one.
 *
 * IDs that were buffered before may still be drawn: the new source is above them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "utils/guc.h"
#include "utils/inval.h"

#include "cluster/private.h"
#include "runtime/compat.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* The modes of the mark's lock.  A hot standby allows only the first. */
#define LOCK_TO_READ	AccessShareLock
#define LOCK_TO_MARK	ShareLock
#define LOCK_TO_PREPARE ShareUpdateExclusiveLock
#define LOCK_TO_CHANGE	AccessExclusiveLock

/* What this connection last saw, and the cache_version that it holds for */
static Oid	known_sequence;
static bool known_marked;
static uint64 known_changes;
static uint64 known_version;

/* Our own latest join or leave */
static TransactionId changing_xid;
static TransactionId finished_xid;

/* Invalid while the catalog has none. */
static Oid
mark_sequence(void)
{
	return extension_is_updated() ? extension_relid("leaf_node", true) : InvalidOid;
}

static bool
try_lock(Oid sequence, LOCKMODE mode)
{
	LOCKTAG		tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, sequence, 0);
	return LockAcquire(&tag, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

static uint64
changes_so_far(void)
{
	return pg_atomic_read_u64(&leaf_database->mark_changes);
}

/* As at the start of a connection: a rollback keeps them, and a role's settings and SET rank higher. */
static void
take_up_settings(void)
{
	List	   *assignments = stored_settings(MyDatabaseId, InvalidOid);
	ListCell   *cell;

	foreach(cell, assignments)
	{
		char	   *name;
		char	   *value;

		ParseLongOption(lfirst(cell), &name, &value);
		if (pg_strcasecmp(name, "leaf.allocator") == 0 || pg_strcasecmp(name, "leaf.worker_id") == 0)
			SetConfigOption(name, value, PGC_SUSET, PGC_S_DATABASE);
	}
}

static void
forget_mark(Oid relid)
{
	if (!OidIsValid(relid) || relid == known_sequence)
		cache_version++;
}

/*
 * The mark that this database has set is in leaf_node_copy, which no dump touches.
 * One in leaf_node alone has come with a dump.  That counts, unless it was loaded
 * into an allocator.  A subscription brings both, and does not count.  pg_upgrade
 * brings both and must, which is why the copy holds its writer's major version.
 */
static bool
is_marked(Oid sequence)
{
	Oid			copy = extension_relid("leaf_node_copy", true);

	return sequence_read_own(copy) != 0 ||
		(sequence_read(sequence) != 0 && sequence_read(copy) != PG_MAJORVERSION_NUM && !database_has_served_itself());
}

/* A standby has no count to go by, nor has a database whose setting was made by hand. */
static void
read_mark(Oid sequence)
{
	LockDatabaseObject(RelationRelationId, sequence, 0, LOCK_TO_READ);
	known_marked = is_marked(sequence);
	if (known_changes != changes_so_far() || (known_marked && leaf_allocator[0] == '\0'))
		take_up_settings();
	known_changes = changes_so_far();
	UnlockDatabaseObject(RelationRelationId, sequence, 0, LOCK_TO_READ);

	/* Make a restored mark our own, before a subscription can clear it. */
	if (COMPAT_SEQUENCES_REPLICATE && known_marked && leaf_allocator[0] == '\0')
		mark_as_node();
}

uint64
mark_notice_changes(void)
{
	shmem_attach();
	if (likely(known_version == cache_version && known_changes == changes_so_far()))
		return known_changes;
	if (!IsTransactionState() || TransactionIdIsCurrentTransactionId(changing_xid))
		return known_changes;

	if (known_changes != changes_so_far())
		cache_version++;
	on_relation_change(forget_mark);
	if (OidIsValid(known_sequence = mark_sequence()))
		read_mark(known_sequence);
	else
	{
		known_marked = false;
		known_changes = changes_so_far();
	}
	known_version = cache_version;
	return known_changes;
}

bool
database_is_marked(void)
{
	mark_notice_changes();
	return known_marked && !TransactionIdIsCurrentTransactionId(changing_xid);
}

/* The rest of the transaction of a join or a leave has neither the old source of IDs nor the new. */
void
mark_check_not_changing(void)
{
	if (unlikely(TransactionIdIsCurrentTransactionId(finished_xid)))
		ereport(ERROR,
				errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot draw IDs or administer tags in the transaction of a join or a leave"),
				errhint("Make that call a statement of its own."));
}

/* May a request with such settings be served?  If so, they last until we commit. */
bool
mark_admits(uint64 changes)
{
	Oid			sequence = mark_sequence();

	return !OidIsValid(sequence) || (try_lock(sequence, LOCK_TO_READ) && changes == changes_so_far());
}

/* Call on receiving a range or a lease.  One that a join has asked for must not mark ahead of it. */
void
mark_as_node(void)
{
	Oid			sequence = RecoveryInProgress() ? InvalidOid : mark_sequence();

	if (OidIsValid(sequence) &&
		(sequence_read(sequence) == 0 || sequence_read_own(extension_relid("leaf_node_copy", false)) == 0) &&
		try_lock(sequence, LOCK_TO_MARK))
		mark_write(true);
}

/* Wait for any other join or leave.  This holds up no draw. */
void
mark_prepare_change(void)
{
	extension_require_update();
	LockDatabaseObject(RelationRelationId, extension_relid("leaf_node", false), 0, LOCK_TO_PREPARE);
}

/* From here to the end of the transaction no request is served, not even ours. */
void
mark_begin_change(void)
{
	Oid			sequence = extension_relid("leaf_node", false);

	shmem_attach();
	LockDatabaseObject(RelationRelationId, sequence, 0, LOCK_TO_CHANGE);
	changing_xid = GetTopTransactionId();
	pg_atomic_fetch_add_u64(&leaf_database->mark_changes, 1);
	pg_atomic_fetch_add_u64(&leaf_shared->clock.bounds_version, 1);
}

/* Neither a rollback nor a crash undoes this. */
void
mark_write(bool is_node)
{
	Oid			sequence = extension_relid("leaf_node", false);

	sequence_write_own(extension_relid("leaf_node_copy", false), is_node ? PG_MAJORVERSION_NUM : 0);
	sequence_write(sequence, is_node);
	XLogFlush(XactLastRecEnd);
	CacheInvalidateRelcacheByRelid(sequence);
}

void
mark_finish_change(void)
{
	finished_xid = changing_xid;
	cache_version++;
}
