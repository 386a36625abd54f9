/*-------------------------------------------------------------------------
 *
 * join_allocator.c
 *	  What a joining database says to its allocator, and the other end of that.
 *
 * The backend connects by itself, since the worker serves nobody during a join.
 * Each step opens and closes its own connection.  Names in the queries are
 * qualified, as in remote/client.c.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "remote/remote.h"
#include "schema/schema.h"
#include "segment/segment.h"

/* Few enough for the allocator to answer well within connect_timeout */
#define TAGS_PER_QUERY 200

/* The arguments of leaf_accept_tag() */
#define TAG_FIELDS 7

PG_FUNCTION_INFO_V1(leaf_accept_tag);

static void
refuse(const char *message, const char *hint)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg_internal("%s", message),
			errhint("%s", hint));
}

static void
check_login(void)
{
	RemoteQuery query = {
		.sql = "SELECT pg_catalog.quote_literal(pg_catalog.quote_ident(current_user)), pg_catalog.count(*) OPERATOR(pg_catalog.=) 3,"
		" pg_catalog.bool_and(pg_catalog.has_function_privilege(p.oid, 'EXECUTE')"
		"  AND pg_catalog.has_table_privilege(extconfig[1], 'INSERT') AND pg_catalog.has_table_privilege(extconfig[1], 'UPDATE')"
		"  AND pg_catalog.has_table_privilege(extconfig[1], 'DELETE') AND pg_catalog.has_table_privilege(leases.oid, 'SELECT'))"
		" FROM pg_catalog.pg_extension JOIN pg_catalog.pg_proc p ON pronamespace OPERATOR(pg_catalog.=) extnamespace"
		" JOIN pg_catalog.pg_class leases ON relnamespace OPERATOR(pg_catalog.=) extnamespace"
		" WHERE extname OPERATOR(pg_catalog.=) 'leaf' AND relname OPERATOR(pg_catalog.=) 'leaf_worker'"
		" AND proname OPERATOR(pg_catalog.=) ANY ('{leaf_accept_tag,leaf_serve_range,leaf_serve_lease}'::pg_catalog.name[])"
	};
	char	  **row = connection_query(&query, 1, 3);

	if (row[0] == NULL)
		connection_refuse_reply("the login is null");
	if (!value_is_true(row[1]))
		refuse("the allocator's version of leaf cannot be joined", "Run ALTER EXTENSION leaf UPDATE there.");
	if (!value_is_true(row[2]))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to join the allocator"),
				errdetail("The login must be a node's, and administer tags."),
				errhint("On the allocator, run SELECT leaf_grant_node(%s), leaf_grant_admin(%s).", row[0], row[0]));
}

/* Asking for no range at all fails where any other request would. */
static void
check_serves(void)
{
	RemoteQuery query = {.sql = psprintf("SELECT * FROM %s.leaf_serve_ranges('{}', '{}', %d)",
										 allocator_schema(), connection_timeout_ms() / 2)};

	connection_query(&query, 0, 3);
}

/* The allocator would lease our nodes' worker IDs again, unless we are a copy of it. */
static void
check_leases(void)
{
	List	   *tokens = run_statement(psprintf("SELECT array_agg(token) FROM %s.leaf_worker WHERE token IS NOT NULL AND leased_until > now()",
												extension_schema_name()));
	RemoteQuery query = {
		.sql = psprintf("SELECT $1 OPERATOR(pg_catalog.<@) ARRAY(SELECT token FROM %s.leaf_worker)", allocator_schema()),
		.count = 1,
		.types = {INT8ARRAYOID},
		.values = {linitial(tokens)},
	};

	if (query.values[0] != NULL && !value_is_true(connection_query(&query, 1, 1)[0]))
		refuse("cannot join an allocator while nodes hold leases from this database",
			   "Stop those nodes and let the leases in leaf_worker expire, or move this allocator with its leases.");
}

static void
connect_to(const char *conninfo)
{
	if (!allocator_connect(conninfo, cluster_source()->allocator_id))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a database cannot join itself"),
				errhint("An allocator needs no join. Call leaf_join() in the databases that are to be its nodes."));
}

/* Raise whatever error can be foreseen.  This changes nothing. */
void
join_check_allocator(const char *conninfo)
{
	PG_TRY();
	{
		connect_to(conninfo);
		check_login();
		check_serves();
		check_leases();
	}
	PG_FINALLY();
	{
		connection_close();
	}
	PG_END_TRY();
}

/* One array for each field, in the text form of text[] */
static void
add_tags(RemoteQuery *query, const List *handovers, int first, int count)
{
	ArrayBuildState *arrays[TAG_FIELDS] = {0};

	for (int i = first; i < first + count; i++)
	{
		const Handover *handover = list_nth(handovers, i);
		const char *fields[TAG_FIELDS] = {
			handover->tag, psprintf(INT64_FORMAT, handover->row.max_id), psprintf("%d", handover->row.step),
			psprintf("%d", handover->row.max_step), psprintf("%d", handover->row.cache),
			handover->parent != NULL ? handover->parent : "", handover->is_closed ? "t" : "f"
		};

		for (int field = 0; field < TAG_FIELDS; field++)
			arrays[field] = accumArrayResult(arrays[field], CStringGetTextDatum(fields[field]), false, TEXTOID, CurrentMemoryContext);
	}
	for (int field = 0; field < TAG_FIELDS; field++)
		query->values[query->count++] = OidOutputFunctionCall(F_ARRAY_OUT, makeArrayResult(arrays[field], CurrentMemoryContext));
}

static void
send_some(const List *handovers, int first, int count)
{
	RemoteQuery query = {
		.sql = psprintf("SELECT %s.leaf_accept_tag(a, b, c, d, e, f, g) FROM ROWS FROM ("
						"pg_catalog.unnest($1), pg_catalog.unnest($2), pg_catalog.unnest($3), pg_catalog.unnest($4),"
						" pg_catalog.unnest($5), pg_catalog.unnest($6), pg_catalog.unnest($7)) tag (a, b, c, d, e, f, g)",
						allocator_schema()),
		.types = {TEXTARRAYOID, INT8ARRAYOID, INT4ARRAYOID, INT4ARRAYOID, INT4ARRAYOID, TEXTARRAYOID, BOOLARRAYOID},
	};
	char	  **found;

	add_tags(&query, handovers, first, count);
	found = connection_query(&query, count, 1);
	for (int i = 0; i < count; i++)
	{
		if (found[i] == NULL)
			connection_refuse_reply("max_id is null");
		((Handover *) list_nth(handovers, first + i))->found = pg_strtoint64(found[i]);
	}
}

/* Have the allocator accept the tags, and fill in what it has found.  No rollback undoes this. */
void
join_send_tags(const char *conninfo, const List *handovers)
{
	PG_TRY();
	{
		connect_to(conninfo);
		for (int first = 0; first < list_length(handovers); first += TAGS_PER_QUERY)
			send_some(handovers, first, Min(list_length(handovers) - first, TAGS_PER_QUERY));
	}
	PG_FINALLY();
	{
		connection_close();
	}
	PG_END_TRY();
}

/* On the allocator.  From now on another database has IDs of these tags. */
Datum
leaf_accept_tag(PG_FUNCTION_ARGS)
{
	const char *parent = text_to_cstring(PG_GETARG_TEXT_PP(5));
	Handover	handover = {
		.tag = tag_from_datum(PG_GETARG_DATUM(0)),
		.row = {PG_GETARG_INT64(1), PG_GETARG_INT32(2), PG_GETARG_INT32(3), PG_GETARG_INT32(4)},
		.parent = parent[0] != '\0' ? parent : NULL,
		.is_closed = PG_GETARG_BOOL(6),
	};

	admin_begin(false);
	if (handover.parent != NULL && !tag_is_scope_of(handover.tag, parent))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tag \"%s\" is no scope of \"%s\"", handover.tag, parent));
	require_durable_commit();
	mark_served();
	PG_RETURN_INT64(handover_accept(&handover));
}
