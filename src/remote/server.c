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

#include "miscadmin.h"
#include "utils/builtins.h"

#include "request/client.h"
#include "runtime/funcutil.h"

PG_FUNCTION_INFO_V1(leaf_serve_range);
PG_FUNCTION_INFO_V1(leaf_serve_lease);

static void
begin_grant(RequestState *state, RequestKind kind, const char *name, int timeout_ms)
{
	PreventCommandDuringRecovery("an allocator's reservation");

	if (tags_are_remote(timeout_ms))
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a database that has an allocator cannot serve as one"),
				errhint("Set the node's leaf.allocator to the database that holds the tags."));
	if (settings_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a database with leaf.id_increment greater than 1 cannot serve as an allocator"));

	request_begin(state, timeout_ms);
	request_prepare(&state->request, kind, name);
}

Datum
leaf_serve_range(PG_FUNCTION_ARGS)
{
	RequestState state;
	Datum		values[3];

	begin_grant(&state, REQUEST_RANGE, tag_from_datum(PG_GETARG_DATUM(0)), PG_GETARG_INT32(5));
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

Datum
leaf_serve_lease(PG_FUNCTION_ARGS)
{
	RequestState state;
	Datum		values[3];

	begin_grant(&state, REQUEST_NODE_LEASE, text_to_cstring(PG_GETARG_TEXT_PP(0)), PG_GETARG_INT32(6));
	settings_worker_id_is_usable(ERROR);
	state.request.lease = (LeaseRequest) {
		.token = PG_GETARG_INT64(1),
		.highest_id = PG_GETARG_INT32(2),
		.node_id = PG_GETARG_INT32(3),
		.allocator_id = leaf_worker_id,
		.needed_ms = Min(PG_GETARG_INT64(4), TICK_MAX_MS),
		.duration_ms = PG_GETARG_INT32(5),
	};
	request_attempt_once(&state);

	values[0] = Int32GetDatum(state.reply.lease.worker_id);
	values[1] = Int64GetDatum(state.reply.lease.from_ms);
	values[2] = Int64GetDatum(state.reply.lease.until_ms);
	return result_row(fcinfo, values, NULL);
}
