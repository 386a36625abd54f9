/*-------------------------------------------------------------------------
 *
 * shmem.h
 *	  The state that a server's processes share, and each database's part of it.
 *
 * Each group of fields belongs to the file named above it.  Whatever lives in
 * shared memory must be declared in a header; see anchor.c.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SHMEM_H
#define LEAF_SHMEM_H

#include "lib/dshash.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "utils/dsa.h"

#include "runtime/clock_state.h"
#include "runtime/time_bounds.h"

/* Requests in order of arrival */
typedef struct RequestList
{
	dsa_pointer head;
	dsa_pointer tail;
} RequestList;

/* What a value of leaf.allocator has turned out to reach */
typedef struct KnownAllocator
{
	uint64		allocator_id;
	uint64		identity;
} KnownAllocator;

typedef struct LeafDatabase
{
	/* shmem.c; guarded by LeafShared.lock */
	dsa_pointer next;
	Oid			oid;			/* InvalidOid once known to be dropped */
	uint64		incarnation;	/* tells it from others that had its OID */
	Oid			owner;			/* as of the latest attach */
	int			attached;		/* processes that hold a pointer to this */

	/* request/queue.c; guarded by LeafShared.lock */
	RequestList awaited;
	RequestList background;
	RequestList contended;
	uint64		last_serial;

	/* request/launch.c; guarded by LeafShared.lock */
	PGPROC	   *worker;			/* NULL if none is running */
	bool		worker_is_resident; /* or was, when it yielded its slot */
	int64		launched_at;	/* steady time; 0 unless one is starting */
	uint64		launch_queue_pos;	/* place in the launch queue, or 0 */

	/* remote/connection.c; used by the worker alone */
	uint32		allocator_host; /* position in the host list to try first */

	/* worker/giveback.c and worker/floors.c; used by the worker alone */
	int64		idle_checked_at;	/* steady time */
	bool		has_unstored_floors;

	/* segment/buffer_table.c */
	pg_atomic_uint64 buffer_count;

	/* worker/giveback.c; rises after each commit that has lowered a max_id */
	pg_atomic_uint64 give_backs;

	LWLock		lock;			/* guards all below */

	/* segment/buffer_table.c */
	dshash_table_handle tags;

	/* segment/verify.c; the leaf_alloc that the buffers were filled under */
	uint64		alloc_triggers;
	Oid			alloc_file;

	/* cluster/identity.c; the latest first */
	KnownAllocator allocators[8];

	/* snowflake/horizon.c */
	TimeBounds	horizon;
	uint64		horizon_resets; /* clock_resets when it was last settled */

	/* snowflake/lease.c */
	TimeBounds	lease;
	uint64		lease_grantor;	/* its identity; 0 if there is no lease */
	int64		lease_token;
	char		lease_error[256];	/* empty unless the latest attempt failed */
} LeafDatabase;

typedef struct LeafShared
{
	int			tranche_id;
	LWLock		lock;			/* guards all but the atomics */

	/* shmem.c */
	dsa_pointer databases;

	/* request/launch.c */
	uint64		last_launch_queue_pos;

	/* segment/buffer.c */
	dsa_pointer free_buffers;
	pg_atomic_uint64 last_generation;

	ClockState	clock;
} LeafShared;

/* Set by shmem_attach() */
extern LeafShared *leaf_shared;
extern dsa_area *leaf_area;
extern LeafDatabase *leaf_database;

extern void shmem_attach(void);
extern Oid	shmem_database_owner(void);
extern void shmem_find_dropped_databases(void);
extern dsa_pointer shmem_unlink_dropped_database(bool only_if_bare);
extern dsa_pointer shmem_copy_string(const char *string);
extern void shmem_free(dsa_pointer *pointer);

static inline void *
shmem_address(dsa_pointer pointer)
{
	return dsa_get_address(leaf_area, pointer);
}

/* The caller holds LeafShared.lock. */
#define foreach_database(database) \
	for (LeafDatabase *database = shmem_address(leaf_shared->databases); \
		 database != NULL; \
		 database = shmem_address(database->next))

#endif							/* LEAF_SHMEM_H */
