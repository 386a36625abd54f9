/*-------------------------------------------------------------------------
 *
 * client.c
 *	  What a node's worker says to its allocator.
 *
 * The other end is in server.c.  The allocator's owner controls the search path
 * of our session there, so every name in these queries is qualified.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "remote/client.h"
#include "remote/connection.h"
#include "request/queue.h"
#include "runtime/clock.h"

/* SQL for a timestamp as Unix milliseconds */
#define SQL_UNIX_MS(timestamp) \
	"pg_catalog.int8(pg_catalog.floor(pg_catalog.numeric_mul(extract(epoch FROM " timestamp "), 1000.0)))"

/* Learned from each new connection */
static bool identified;			/* are the two below about this connection? */
static AllocatorPlace place;
static char schema[NAMEDATALEN * 2 + 2];	/* quoted if need be */

static void
add_text(RemoteQuery *query, Oid type, const char *value)
{
	query->types[query->count] = type;
	query->values[query->count++] = value;
}

static void
add_number(RemoteQuery *query, Oid type, int64 value)
{
	add_text(query, type, psprintf(INT64_FORMAT, value));
}

/* The allocator should give up before we do, and tell us why. */
static void
add_timeout(RemoteQuery *query)
{
	add_number(query, INT4OID, connection_timeout_ms() / 3 * 2);
}

/*
 * Is that backend one of this database's?  A clone shares our system
 * identifier and may share a process ID, but not the start time as well.
 */
static bool
is_local_backend(int pid, int64 postmaster_start_ms)
{
	const PGPROC *backend = BackendPidGetProc(pid);

	return backend != NULL && backend->databaseId == MyDatabaseId &&
		postmaster_start_ms == ms_from_timestamp(PgStartTime);
}

static void
identify_server(void)
{
	RemoteQuery query = {
		.sql = "SELECT pg_catalog.pg_backend_pid(), " SQL_UNIX_MS("pg_catalog.pg_postmaster_start_time()") ","
		" (SELECT extnamespace::pg_catalog.regnamespace FROM pg_catalog.pg_extension"
		"  WHERE extname OPERATOR(pg_catalog.=) 'leaf')"
	};
	char	  **row = connection_query(&query);

	place = is_local_backend(pg_strtoint32(row[0]), pg_strtoint64(row[1])) ?
		ALLOCATOR_HERE : ALLOCATOR_ELSEWHERE;

	if (place == ALLOCATOR_HERE && RecoveryInProgress())
		connection_fail("the allocator is this standby itself", NULL);
	else if (row[2] != NULL)
		strlcpy(schema, row[2], sizeof(schema));
	else if (place == ALLOCATOR_ELSEWHERE)
		connection_fail("extension \"leaf\" is not installed on the allocator",
						"Run CREATE EXTENSION leaf in the database that leaf.allocator names.");
}

AllocatorPlace
allocator_connect(const char *conninfo)
{
	if (connection_open(conninfo))
		identified = false;

	/* A handshake may fail and yet leave the connection open. */
	if (!identified)
		identify_server();
	identified = true;
	return place;
}

Reservation
allocator_reserve(const char *tag, const RangeRequest *ask)
{
	RemoteQuery query = {.sql = psprintf("SELECT * FROM %s.leaf_serve_range($1, $2, $3, $4, $5, $6)", schema)};
	char	  **row;

	add_text(&query, TEXTOID, tag);
	add_number(&query, BOOLOID, ask->is_block);
	add_number(&query, INT8OID, ask->wanted);
	add_number(&query, INT8OID, ask->previous);
	add_number(&query, INT8OID, ask->floor);
	add_timeout(&query);
	row = connection_query(&query);

	return (Reservation) {{pg_strtoint64(row[0]), pg_strtoint64(row[1])}, pg_strtoint32(row[2])};
}

/*
 * Uniqueness does not depend on the clocks agreeing.  But a node far ahead
 * would keep IDs from others for long, and one far behind could not use its
 * lease.
 */
static void
check_clocks(int64 tolerance_ms)
{
	RemoteQuery query = {.sql = "SELECT " SQL_UNIX_MS("pg_catalog.clock_timestamp()")};
	int64		sent_at = steady_clock_ms();
	int64		allocator_ms = pg_strtoint64(connection_query(&query)[0]);
	int64		ahead_ms = wall_clock_ms() - allocator_ms;
	int64		apart_ms = Max(ahead_ms, -ahead_ms);

	if (apart_ms > tolerance_ms + steady_clock_ms() - sent_at)
		ereport(ERROR,
				errcode(ERRCODE_LEAF_UNAVAILABLE),
				ahead_ms > 0 ?
				errmsg("this node's clock is %.3f s ahead of the allocator's", (double) apart_ms / 1000) :
				errmsg("this node's clock is %.3f s behind the allocator's", (double) apart_ms / 1000),
				errhint("Synchronize the clocks; they may differ by leaf.max_clock_rollback."));
}

Lease
allocator_lease(const char *node, const LeaseRequest *ask)
{
	RemoteQuery query = {.sql = psprintf("SELECT * FROM %s.leaf_serve_lease($1, $2, $3, $4, $5, $6, $7)", schema)};
	char	  **row;

	check_clocks(ask->tolerance_ms);

	add_text(&query, TEXTOID, node);
	add_number(&query, INT8OID, ask->token);
	add_number(&query, INT4OID, ask->highest_id);
	add_number(&query, INT4OID, ask->node_id);
	add_number(&query, INT8OID, ask->needed_ms);
	add_number(&query, INT4OID, ask->duration_ms);
	add_timeout(&query);
	row = connection_query(&query);

	return (Lease) {pg_strtoint32(row[0]), pg_strtoint64(row[1]), pg_strtoint64(row[2])};
}
