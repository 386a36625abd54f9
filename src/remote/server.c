/*-------------------------------------------------------------------------
 *
 * server.c
 *	  The functions that nodes call on their allocator.
 *
 * They write nothing in the node's session, but pass the request to this
 * database's own worker.  So a grant is flushed and on the synchronous standby
 * before it is even returned, whatever the login's settings; a canceled call is
 * an error, never a commit with a warning; and nodes do not contend for locks.
 * They wait for no one else's lock either, since the node has other tags to
 * serve and will ask again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "runtime/runtime.h"

PG_FUNCTION_INFO_V1(leaf_serve_range);
PG_FUNCTION_INFO_V1(leaf_serve_ranges);
PG_FUNCTION_INFO_V1(leaf_serve_scope);
PG_FUNCTION_INFO_V1(leaf_serve_lease);

/* In leaf_serve_ranges(): is_block, wanted, previous and floor_id */
#define NUMBERS_PER_RANGE 4
#define MAX_RANGES 1000

static void
check_can_serve(int timeout_ms)
{
	PreventCommandDuringRecovery("an allocator's reservation");
	cluster_check_not_stray();

	if (tags_are_remote(timeout_ms))
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a database that has an allocator cannot serve as one"),
				errhint("Set the node's leaf.allocator to the database that holds the tags."));
	if (cluster_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a database with leaf.id_increment greater than 1 cannot serve as an allocator"));
}

static void
begin_grant(RequestState *state, RequestKind kind, const char *name, int timeout_ms)
{
	check_can_serve(timeout_ms);
	request_begin(state, timeout_ms);
	request_prepare(&state->request, kind, name);
}

Datum
leaf_serve_range(PG_FUNCTION_ARGS)
{
	RequestState state;
	Datum		values[3];

	begin_grant(&state, REQUEST_NODE_RANGE, tag_from_datum(PG_GETARG_DATUM(0)), PG_GETARG_INT32(5));
	state.request.range = (RangeRequest) {
		.is_block = PG_GETARG_BOOL(1),
		.wanted = PG_GETARG_INT64(2),
		.previous = PG_GETARG_INT64(3),
		.floor = PG_GETARG_INT64(4),
	};
	range_request_check(&state.request.range);
	request_attempt_once(&state);

	values[0] = Int64GetDatum(state.reply.reservation.range.start);
	values[1] = Int64GetDatum(state.reply.reservation.range.end);
	values[2] = Int32GetDatum(state.reply.reservation.cache);
	return result_row(fcinfo, values, NULL);
}

/* The right to leaf_serve_range() is what makes a login a node's. */
static void
check_caller_is_node(FunctionCallInfo fcinfo)
{
	const Oid	types[] = {TEXTOID, BOOLOID, INT8OID, INT8OID, INT8OID, INT4OID};
	Oid			function = function_in_schema(get_func_namespace(fcinfo->flinfo->fn_oid), "leaf_serve_range",
											  lengthof(types), types);

	if (!OidIsValid(function) || !may_execute(function))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, "leaf_serve_range");
}

/* Make a request of each tag and its numbers, and say how many there are. */
static int
read_ranges(FunctionCallInfo fcinfo, RequestState **states)
{
	Datum	   *tags;
	Datum	   *numbers;
	int			count;
	int			number_count;

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(0), TEXTOID, -1, false, TYPALIGN_INT, &tags, NULL, &count);
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(1), INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE,
					  &numbers, NULL, &number_count);
	if (count > MAX_RANGES || number_count != count * NUMBERS_PER_RANGE)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("there must be at most %d tags, and %d numbers for each", MAX_RANGES, NUMBERS_PER_RANGE));

	*states = palloc(count * sizeof(RequestState));
	for (int i = 0; i < count; i++, numbers += NUMBERS_PER_RANGE)
	{
		RequestState *state = &(*states)[i];

		begin_grant(state, REQUEST_NODE_RANGE, tag_from_datum(tags[i]), PG_GETARG_INT32(2));
		state->request.range = (RangeRequest) {
			.is_block = DatumGetInt64(numbers[0]) != 0,
			.wanted = DatumGetInt64(numbers[1]),
			.previous = DatumGetInt64(numbers[2]),
			.floor = DatumGetInt64(numbers[3]),
		};
		range_request_check(&state->request.range);
	}
	return count;
}

/* A row for each tag, of nulls if its request has failed. */
Datum
leaf_serve_ranges(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	RequestState *states;
	int			count;

	check_caller_is_node(fcinfo);
	check_can_serve(PG_GETARG_INT32(2));
	count = read_ranges(fcinfo, &states);
	InitMaterializedSRF(fcinfo, 0);
	request_attempt_together(states, count);

	for (int i = 0; i < count; i++)
	{
		const Reservation *granted = &states[i].reply.reservation;
		bool		failed = !request_succeeded(&states[i]);
		bool		nulls[] = {failed, failed, failed};
		Datum		values[] = {
			Int64GetDatum(granted->range.start), Int64GetDatum(granted->range.end), Int32GetDatum(granted->cache)
		};

		if (states[i].expired)
			request_report_failure(&states[i]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

Datum
leaf_serve_scope(PG_FUNCTION_ARGS)
{
	const char *parent = tag_from_datum(PG_GETARG_DATUM(0));
	const char *tag = psprintf("%s:%s", parent, tag_from_datum(PG_GETARG_DATUM(1)));
	RequestState state;

	check_caller_is_node(fcinfo);
	begin_grant(&state, REQUEST_NODE_CREATE, tag_from_datum(CStringGetTextDatum(tag)), PG_GETARG_INT32(2));
	state.request.tag = (TagSpec) {.is_scope = true, .parent_length = (int32) strlen(parent)};
	request_attempt_once(&state);
	PG_RETURN_BOOL(state.reply.changed);
}

Datum
leaf_serve_lease(PG_FUNCTION_ARGS)
{
	RequestState state;
	Datum		values[3];

	begin_grant(&state, REQUEST_NODE_LEASE, text_to_cstring(PG_GETARG_TEXT_PP(0)), PG_GETARG_INT32(6));
	cluster_worker_id_is_usable(ERROR);
	state.request.lease = (LeaseRequest) {
		.token = PG_GETARG_INT64(1),
		.highest_id = PG_GETARG_INT32(2),
		.node_id = PG_GETARG_INT32(3),
		.allocator_id = leaf_worker_id,
		.needed_ms = Min(Max(PG_GETARG_INT64(4), 0), TICK_MAX_MS),
		.duration_ms = PG_GETARG_INT32(5),
	};
	request_attempt_once(&state);

	values[0] = Int32GetDatum(state.reply.lease.worker_id);
	values[1] = Int64GetDatum(state.reply.lease.from_ms);
	values[2] = Int64GetDatum(state.reply.lease.until_ms);
	return result_row(fcinfo, values, NULL);
}
