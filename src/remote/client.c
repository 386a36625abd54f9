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
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"

#include "cluster/cluster.h"
#include "remote/remote.h"
#include "request/request.h"
#include "runtime/runtime.h"

/* SQL for a timestamp as Unix milliseconds */
#define SQL_UNIX_MS(timestamp) \
	"pg_catalog.int8(pg_catalog.floor(pg_catalog.numeric_mul(extract(epoch FROM " timestamp "), 1000.0)))"

/* Learned from each new connection */
static bool identified;			/* is all below about this connection? */
static uint64 identity;
static bool may_ask_together;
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

/* A number of a reply.  One that is wrong could become an ID. */
static int64
read_number(const char *value, const char *name, int64 lowest, int64 highest)
{
	char	   *end;
	int64		number;

	if (value == NULL)
		connection_refuse_reply(psprintf("%s is null", name));
	errno = 0;
	number = strtoi64(value, &end, 10);
	if (end == value || *end != '\0')
		connection_refuse_reply(psprintf("%s is not an integer", name));
	if (errno != 0 || number < lowest || number > highest)
		connection_refuse_reply(psprintf("%s is out of range", name));
	return number;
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

/* 0 if we may not know, and a connection string must stand for itself. */
static uint64
fetch_identity(bool allowed)
{
	RemoteQuery query = {
		.sql = "SELECT system_identifier, oid FROM pg_catalog.pg_control_system(), pg_catalog.pg_database"
		" WHERE datname OPERATOR(pg_catalog.=) pg_catalog.current_database()"
	};
	char	  **row;

	if (!allowed)
		return 0;
	row = connection_query(&query, 1, 2);
	return hash_combine64(read_number(row[0], "the system identifier", PG_INT64_MIN, PG_INT64_MAX),
						  read_number(row[1], "the database", 0, OID_MAX)) | (IDENTITY_SELF << 1);
}

static void
identify_server(void)
{
	RemoteQuery query = {
		.sql = "SELECT pg_catalog.pg_backend_pid(), " SQL_UNIX_MS("pg_catalog.pg_postmaster_start_time()") ","
		" extnamespace::pg_catalog.regnamespace,"
		" pg_catalog.has_function_privilege('pg_catalog.pg_control_system()', 'EXECUTE'),"
		" (SELECT pg_catalog.bool_and(pg_catalog.has_function_privilege(oid, 'EXECUTE')) FROM pg_catalog.pg_proc"
		"  WHERE proname OPERATOR(pg_catalog.=) 'leaf_serve_ranges' AND pronamespace OPERATOR(pg_catalog.=) extnamespace)"
		" FROM (SELECT) one LEFT JOIN pg_catalog.pg_extension ON extname OPERATOR(pg_catalog.=) 'leaf'"
	};
	char	  **row = connection_query(&query, 1, 5);

	if (is_local_backend((int) read_number(row[0], "the process ID", 0, PG_INT32_MAX),
						 read_number(row[1], "the start time", PG_INT64_MIN, PG_INT64_MAX)))
	{
		if (RecoveryInProgress())
			connection_fail("the allocator is this standby itself", NULL);
		identity = IDENTITY_SELF;
		return;
	}

	if (row[2] == NULL)
		connection_fail("extension \"leaf\" is not installed on the allocator",
						"Run CREATE EXTENSION leaf in the database that leaf.allocator names.");
	else
		strlcpy(schema, row[2], sizeof(schema));
	may_ask_together = value_is_true(row[4]);
	identity = fetch_identity(value_is_true(row[3]));
}

/* Make sure of a connection; false if it leads to this very database. */
bool
allocator_connect(const char *conninfo, uint64 allocator_id)
{
	if (connection_open(conninfo))
		identified = false;

	/* Identifying may fail and yet leave the connection open. */
	if (!identified)
		identify_server();
	identified = true;

	allocator_set_identity(allocator_id, identity != 0 ? identity : allocator_id);
	return identity != IDENTITY_SELF;
}

/* leaf's schema at the other end of the connection, quoted for SQL */
const char *
allocator_schema(void)
{
	return schema;
}

static Reservation
read_reservation(char **row, const RangeRequest *ask)
{
	int64		start = read_number(row[0], "start_id", Max(ask->floor, 0), PG_INT64_MAX - 1);
	int64		end = read_number(row[1], "end_id", start + 1, PG_INT64_MAX);

	if (ask->is_block ? end - start != ask->wanted : end - start > PG_INT32_MAX)
		connection_refuse_reply("the range is of the wrong size");
	return (Reservation) {{start, end}, (int32) read_number(row[2], "cache", 1, PG_INT32_MAX)};
}

Reservation
allocator_reserve(const char *tag, const RangeRequest *ask)
{
	RemoteQuery query = {.sql = psprintf("SELECT * FROM %s.leaf_serve_range($1, $2, $3, $4, $5, $6)", schema)};

	add_text(&query, TEXTOID, tag);
	add_number(&query, BOOLOID, ask->is_block);
	add_number(&query, INT8OID, ask->wanted);
	add_number(&query, INT8OID, ask->previous);
	add_number(&query, INT8OID, ask->floor);
	add_timeout(&query);
	return read_reservation(connection_query(&query, 1, 3), ask);
}

static void
append_array_element(StringInfo array, const char *element)
{
	appendStringInfoString(array, array->len == 0 ? "{\"" : ",\"");
	for (const char *c = element; *c != '\0'; c++)
	{
		if (*c == '"' || *c == '\\')
			appendStringInfoChar(array, '\\');
		appendStringInfoChar(array, *c);
	}
	appendStringInfoChar(array, '"');
}

/*
 * Reserve several ranges in one round trip, if the allocator lets us.  One
 * that it does not grant stays empty; asking for that alone will tell why.
 */
void
allocator_reserve_together(RemoteRange *ranges, int count)
{
	RemoteQuery query = {.sql = psprintf("SELECT * FROM %s.leaf_serve_ranges($1, $2, $3)", schema)};
	StringInfoData tags;
	StringInfoData numbers;
	char	  **row;

	if (!may_ask_together)
		return;

	initStringInfo(&tags);
	initStringInfo(&numbers);
	for (int i = 0; i < count; i++)
	{
		const RangeRequest *ask = ranges[i].ask;

		append_array_element(&tags, ranges[i].tag);
		appendStringInfo(&numbers, "%c{%d,%lld,%lld,%lld}", i == 0 ? '{' : ',', ask->is_block,
						 (long long) ask->wanted, (long long) ask->previous, (long long) ask->floor);
	}
	add_text(&query, TEXTARRAYOID, psprintf("%s}", tags.data));
	add_text(&query, INT8ARRAYOID, psprintf("%s}", numbers.data));
	add_timeout(&query);

	row = connection_query(&query, count, 3);
	for (int i = 0; i < count; i++, row += 3)
	{
		if (row[0] != NULL)
			*ranges[i].reservation = read_reservation(row, ranges[i].ask);
	}
}

/* Say whether the tag is new. */
bool
allocator_create_scope(const char *tag, int parent_length)
{
	RemoteQuery query = {.sql = psprintf("SELECT %s.leaf_serve_scope($1, $2, $3)", schema)};

	add_text(&query, TEXTOID, pnstrdup(tag, parent_length));
	add_text(&query, TEXTOID, tag + parent_length + 1);
	add_timeout(&query);
	return value_is_true(connection_query(&query, 1, 1)[0]);
}

static char **
query_on_tag(const char *sql, const char *tag, const TagSpec *spec, int columns)
{
	RemoteQuery query = {.sql = psprintf(sql, schema)};

	add_text(&query, TEXTOID, tag);
	add_number(&query, INT8OID, spec->start);
	add_number(&query, INT4OID, spec->step);
	add_number(&query, INT4OID, spec->max_step);
	return connection_query(&query, 1, columns);
}

/* Say whether our login administers tags.  A missing tag's max_id is -1. */
bool
allocator_inspect(const char *tag, int64 *max_id)
{
	char	  **row = query_on_tag("SELECT pg_catalog.bool_and(pg_catalog.has_table_privilege(oid, privilege)),"
								   " coalesce((SELECT max_id FROM %s.leaf_alloc WHERE biz_tag OPERATOR(pg_catalog.=) $1), -1)"
								   " FROM (VALUES ('INSERT'), ('UPDATE'), ('DELETE')) needed (privilege),"
								   " (SELECT extconfig[1] FROM pg_catalog.pg_extension"
								   "  WHERE extname OPERATOR(pg_catalog.=) 'leaf') alloc (oid)", tag, &(TagSpec) {0}, 2);

	*max_id = read_number(row[1], "max_id", -1, PG_INT64_MAX);
	return value_is_true(row[0]);
}

/*
 * Bring a tag up to spec->start as an administrator would, and say whether that
 * could be done.  The next reservation waits until it is on the standby.
 */
bool
allocator_advance(const char *tag, const TagSpec *spec, bool may_create)
{
	int64		max_id;

	if (!allocator_inspect(tag, &max_id) || (max_id < 0 && !may_create))
		return false;

	if (max_id < 0)
	{
		query_on_tag("SELECT %s.leaf_create_tag($1, $2, $3, NULL::pg_catalog.text, true)", tag, spec, 1);
		if (spec->max_step > 0)
			query_on_tag("WITH sized AS (UPDATE %s.leaf_alloc SET max_step = $4"
						 " WHERE biz_tag OPERATOR(pg_catalog.=) $1) SELECT 1", tag, spec, 1);
	}
	query_on_tag("SELECT %s.leaf_advance_tag($1, $2)", tag, spec, 1);
	return true;
}

/*
 * The right to administer tags rests on privileges that Citus does not copy, so
 * here it becomes a grant.  A scope has that through its parent.
 */
static List *
fetch_grantees(const char *tag, bool with_administrators)
{
	RemoteQuery query = {
		.sql = psprintf("SELECT role::pg_catalog.text COLLATE pg_catalog.\"C\" FROM %s.leaf_grant"
						" WHERE biz_tag OPERATOR(pg_catalog.=) $1 AND granted AND role IS NOT NULL"
						" UNION SELECT rolname::pg_catalog.text FROM pg_catalog.pg_roles"
						" WHERE $2 AND NOT rolsuper AND NOT pg_catalog.starts_with(rolname::pg_catalog.text, 'pg_')"
						" AND pg_catalog.has_table_privilege(oid, $3, 'INSERT')"
						" AND pg_catalog.has_table_privilege(oid, $3, 'UPDATE')"
						" AND pg_catalog.has_table_privilege(oid, $3, 'DELETE')", schema)
	};
	List	   *grantees = NIL;
	char	  **names;
	int			count;

	add_text(&query, TEXTOID, tag);
	add_number(&query, BOOLOID, with_administrators);
	add_text(&query, TEXTOID, psprintf("%s.leaf_alloc", schema));
	names = connection_query_rows(&query, &count, 1);
	for (int i = 0; i < count; i++)
	{
		if (names[i] == NULL)
			connection_refuse_reply("a grantee is null");
		grantees = lappend(grantees, names[i]);
	}
	return grantees;
}

TagGrants *
allocator_grants(const char *tag)
{
	RemoteQuery query = {
		.sql = psprintf("SELECT granted IS NOT NULL OR EXISTS (SELECT FROM %1$s.leaf_alloc WHERE biz_tag OPERATOR(pg_catalog.=) $1),"
						" granted IS NOT FALSE, parent FROM (SELECT) one LEFT JOIN %1$s.leaf_grant"
						" ON biz_tag OPERATOR(pg_catalog.=) $1 AND grantee OPERATOR(pg_catalog.=) 'public'", schema)
	};
	TagGrants  *grants = palloc(sizeof(TagGrants));
	char	  **row;

	add_text(&query, TEXTOID, tag);
	row = connection_query(&query, 1, 3);
	*grants = (TagGrants) {tag, value_is_true(row[0]), value_is_true(row[1]), row[2]};
	if (grants->exists)
		grants->grantees = fetch_grantees(tag, grants->parent == NULL);
	return grants;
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
	int64		allocator_ms = read_number(connection_query(&query, 1, 1)[0], "the time", 0, TICK_MAX_MS);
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
	Lease		lease;

	check_clocks(ask->tolerance_ms);

	add_text(&query, TEXTOID, node);
	add_number(&query, INT8OID, ask->token);
	add_number(&query, INT4OID, ask->highest_id);
	add_number(&query, INT4OID, ask->node_id);
	add_number(&query, INT8OID, ask->needed_ms);
	add_number(&query, INT4OID, ask->duration_ms);
	add_timeout(&query);
	row = connection_query(&query, 1, 3);

	lease.worker_id = (int32) read_number(row[0], "worker_id", 1, Min(ask->highest_id, MAX_LEASED_ID));
	lease.until_ms = read_number(row[2], "until_ms", ask->needed_ms + 1, TICK_MAX_MS);
	lease.from_ms = read_number(row[1], "from_ms", 0, lease.until_ms - 1);
	return lease;
}
