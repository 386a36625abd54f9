/*-------------------------------------------------------------------------
 *
 * runtime.h
 *	  Settings, shared memory, clocks and waits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_RUNTIME_H
#define LEAF_RUNTIME_H

#include <time.h>

#include "access/skey.h"
#include "access/xlog.h"
#include "datatype/timestamp.h"
#include "fmgr.h"
#include "lib/dshash.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "utils/dsa.h"

#include "arith/arith.h"

/* ----------
 * The two clocks that leaf reads
 *
 * IDs and leases count Unix milliseconds of the wall clock, which may step.
 * Timeouts count on the steady clock, which does not.
 * ----------
 */

/* PostgreSQL's epoch as a Unix time */
#define POSTGRES_EPOCH_MS \
	((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

static inline int64
read_clock_ms(clockid_t clock_id)
{
	struct timespec now;

	clock_gettime(clock_id, &now);
	return (int64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64
wall_clock_ms(void)
{
	return read_clock_ms(CLOCK_REALTIME);
}

static inline int64
steady_clock_ms(void)
{
	return read_clock_ms(CLOCK_MONOTONIC);
}

static inline TimestampTz
timestamp_from_ms(int64 ms)
{
	return (ms - POSTGRES_EPOCH_MS) * 1000;
}

/* The millisecond that contains a timestamp, also before either epoch. */
static inline int64
ms_from_timestamp(TimestampTz timestamp)
{
	return timestamp / 1000 - (timestamp % 1000 < 0) + POSTGRES_EPOCH_MS;
}

/* ----------
 * What a server's time-ordered generators share, across all its databases
 * ----------
 */

/*
 * Layouts that count milliseconds have a tick for each sequence width.  The
 * others get one of those that follow when they are first used.
 */
#define FINE_TICKS		(TICK_SEQUENCE_BITS + 1)
#define COARSE_TICKS	4096

typedef struct ClockState
{
	pg_atomic_uint64 bounds_version;	/* raised to revoke backends' copies */
	pg_atomic_uint64 clock_resets;
	pg_atomic_uint64 last_clock_ms; /* what the clock last read in a draw */
	pg_atomic_uint64 clock_steps;
	pg_atomic_uint64 uuid_tick;
	pg_atomic_uint64 ticks[FINE_TICKS + COARSE_TICKS];
	pg_atomic_uint32 coarse_keys[COARSE_TICKS]; /* whose each is; 0 if free */
} ClockState;

/* ----------
 * The timestamps that a database may put in snowflake IDs
 *
 * With a worker ID of its own, a database is bounded by its horizon; with a
 * leased one, by the lease.  The generator sees either as time bounds.
 * ----------
 */

/*
 * How far ahead of the IDs the horizon is kept, and so how far time bounds may
 * begin ahead of a clock that is right
 */
#define HORIZON_LEAD_MS 1000

/* Times are Unix milliseconds. */
typedef struct TimeBounds
{
	int32		worker_id;
	int64		from_ms;		/* earlier ones may have been used before */
	int64		renew_ms;		/* from here on, ask for more */
	int64		until_ms;		/* the first that is not permitted */
	int64		wait_deadline;	/* steady time until which to wait for from_ms */
} TimeBounds;

/*
 * Draws wait out the lead before they judge the clock to be behind.  Were they
 * to resume ahead of it, each quick restart would push them a lead further.
 * The extra hundredth is for the rounding of the two clocks.
 */
static inline void
bounds_start_at(TimeBounds *bounds, int64 from_ms)
{
	bounds->from_ms = from_ms;
	bounds->wait_deadline = steady_clock_ms() + HORIZON_LEAD_MS + HORIZON_LEAD_MS / 100;
}

/* ----------
 * The leaf.* settings (guc.c)
 * ----------
 */

typedef enum ClockPolicy
{
	CLOCK_POLICY_CONTINUE,
	CLOCK_POLICY_WAIT,
} ClockPolicy;

#define NO_WORKER_ID (-1)
#define NO_OFFSET (-1)

extern int	leaf_segment_duration;
extern int	leaf_refill_timeout;
extern int	leaf_worker_id;
extern int	leaf_max_clock_rollback;
extern int	leaf_on_clock_rollback;
extern int	leaf_id_increment;
extern int	leaf_id_offset;
extern char *leaf_allocator;
extern int	leaf_worker_lease;
extern int	leaf_failover_skip;
extern int	leaf_idle_timeout;
extern int	leaf_resident_workers;
extern bool leaf_subscriber_draws;

/*
 * Rises whenever something changes that a draw depends on.  What a backend
 * derives from the settings is good for as long as this stays the same.
 */
extern uint64 cache_version;

extern void settings_define(void);

/* ----------
 * Noticing that a setting which identifies this node has been lost (guc_placeholder.c)
 * ----------
 */

typedef enum IdentityGuc
{
	GUC_WORKER_ID,
	GUC_INCREMENT,
	GUC_OFFSET,
	GUC_ALLOCATOR,
} IdentityGuc;

extern bool guc_check_not_rejected(IdentityGuc setting, int elevel);

/* ----------
 * Finding leaf's shared memory, and making sure that it is of this build (anchor.c)
 * ----------
 */

extern void anchor_reserve(void);

/* ----------
 * The state that a server's processes share, and each database's part of it (shmem.c)
 *
 * Each group of fields belongs to the file named above it.  Whatever lives in
 * shared memory must be declared in a header; see anchor.c.
 * ----------
 */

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

	/* remote/connection.c; only a hint, so no lock guards it */
	uint32		allocator_host; /* position in the host list to try first */

	/* worker/giveback.c and worker/floors.c; used by the worker alone */
	int64		idle_checked_at;	/* steady time */
	bool		has_unstored_floors;

	/* segment/buffer_table.c */
	pg_atomic_uint64 buffer_count;

	/* worker/giveback.c; rises after each commit that has lowered a max_id */
	pg_atomic_uint64 give_backs;

	/* cluster/mark.c; rises with each join or leave */
	pg_atomic_uint64 mark_changes;

	LWLock		lock;			/* guards all below */

	/* key/directory.c */
	dsa_pointer directory;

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

/* ----------
 * Hearing of changes to relations (inval.c)
 * ----------
 */

/* InvalidOid stands for all relations. */
typedef void (*RelationListener) (Oid relid);

/* The position of a reader that has seen every change */
extern uint64 relation_changes;

extern void on_relation_change(RelationListener listener);
extern bool relations_changed_since(uint64 *position, List **relids);

/* ----------
 * Interruptible waits, under names that pg_stat_activity can show (wait.c)
 * ----------
 */

typedef enum LeafWaitEvent
{
	LEAF_WAIT_REFILL,			/* a backend, for the worker */
	LEAF_WAIT_CLOCK,			/* a backend, for the clock to move on */
	LEAF_WAIT_IDLE,				/* the worker, for a request */
	LEAF_WAIT_ALLOCATOR,		/* the worker, for the allocator */
} LeafWaitEvent;

extern void sleep_on_latch(int64 timeout_ms, LeafWaitEvent event);
extern bool sleep_on_socket(pgsocket sock, int events, int64 deadline);
extern void sleep_until_next_millisecond(void);

/* ----------
 * Noticing DISCARD ALL, with which a pooler resets a connection (discard_all.c)
 * ----------
 */

extern void on_discard_all(void (*callback) (void));

/* ----------
 * Small things that SQL-callable functions share (funcutil.c)
 * ----------
 */

extern Datum result_row(FunctionCallInfo fcinfo, const Datum *values, const bool *nulls);
extern Datum result_range(IdRange range);
extern Datum result_interval(int64 microseconds);
extern bool may_execute(Oid function);
extern void report_null_argument(const char *name) __attribute__((noreturn));
extern void check_not_null(FunctionCallInfo fcinfo, int argument, const char *name);

/* ----------
 * Small lookups in PostgreSQL's own catalogs, which lock no user's object (syscatalog.c)
 * ----------
 */

extern bool catalog_has_row(Oid catalog, Oid index, int nkeys, ScanKey keys);
extern List *catalog_rows(Oid catalog, Oid index, int nkeys, ScanKey keys);
extern Oid	catalog_relid(const char *name);
extern List *stored_settings(Oid database, Oid role);
extern Oid	function_in_schema(Oid schema, const char *name, int nargs, const Oid *types);
extern Oid	relation_owner(Oid relid);
extern bool relation_is_subscribed(Oid relid);

#endif							/* LEAF_RUNTIME_H */
