/*-------------------------------------------------------------------------
 *
 * nextid.c
 *	  leaf_next_id(), leaf_last_id() and leaf_reserve().
 *
 * A draw takes its ID from the first of these that has one: the backend's claim,
 * without a lock; the transaction's private segment; the shared entry; a new
 * segment, for which it waits.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "portability/instr_time.h"

#include "request/client.h"
#include "request/launch.h"
#include "runtime/funcutil.h"
#include "segment/buffer_table.h"
#include "segment/session.h"
#include "segment/xact.h"

PG_FUNCTION_INFO_V1(leaf_next_id);
PG_FUNCTION_INFO_V1(leaf_last_id);
PG_FUNCTION_INFO_V1(leaf_reserve);

/* Kept in fn_extra where the tag is a constant */
typedef struct CallSite
{
	Handle	   *handle;
	uint64		settings_version;
	bool		read_only_ok;
} CallSite;

static inline Datum
tag_argument(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(0)))
		ereport(ERROR,
				errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("tag must not be null"));
	return PG_GETARG_DATUM(0);
}

/* With an allocator, drawing writes nothing here. */
static inline const Source *
source_for_drawing(const char *function)
{
	const Source *source = settings_source();

	if (unlikely(XactReadOnly) && source->allocator_id == 0)
		PreventCommandIfReadOnly(function);
	return source;
}

/*
 * Prepare a request, unless this transaction holds the tag's row and must
 * reserve for itself.  On a node the local row, if any, is only a floor.
 */
static bool
needs_worker(Request *request, RequestKind kind, const char *tag)
{
	RowState	state;
	int64		max_id;

	request_prepare(request, kind, tag);
	state = alloc_inspect(tag, &max_id);

	if (request->allocator != NULL)
		request->range.floor = max_id;
	else if (state == ROW_MISSING)
		report_missing_tag(tag);
	return request->allocator != NULL || state == ROW_SHARED;
}

static bool
draw_from_buffers(Handle *handle, const Source *source, uint64 ticket, int64 *id)
{
	Entry	   *entry = directory_find(handle->tag);
	Prefetch	prefetch = PREFETCH_NOT_DUE;
	bool		claimed;

	if (entry == NULL)
		return false;
	claimed = entry_claim(entry, source, ticket, &handle->claim, &prefetch);
	directory_unlock(entry);
	if (!claimed)
		return false;

	/* Were an error to leave it in the claim, it would come out of order. */
	*id = claim_pop(&handle->claim);

	if (prefetch == PREFETCH_ASK)
	{
		Request		request;

		request_prepare(&request, REQUEST_SEGMENT, handle->tag);
		request_in_background(&request, handle->claim.generation);
	}
	else if (prefetch == PREFETCH_ASKED)
		launch_summon();
	return true;
}

/*
 * Account for a waiting draw in leaf_segments, if its tag has an entry yet.  A
 * local tag's entry is normally left for the worker to make, under the row lock:
 * one made while we wait for a transaction that deletes the tag would outlive it.
 */
static void
note_stall(const Errand *errand, bool *counted, int64 waited_us)
{
	const Request *request = &errand->request;
	bool		may_create = request->allocator != NULL || errand->expired;
	Entry	   *entry = may_create ? directory_enter(request->name) : directory_find(request->name);

	if (entry == NULL)
		return;
	if (!*counted)
		entry->stats.stalls++;
	*counted = true;
	entry->stats.stall_us += waited_us;
	if (errand->expired)
		entry_note_error(entry, errand->cause);
	directory_unlock(entry);
}

/* Make one attempt.  It is noted beforehand too, since it may end in an error. */
static bool
stall(Errand *errand, bool *counted)
{
	instr_time	began;
	instr_time	elapsed;
	bool		done;

	note_stall(errand, counted, 0);

	INSTR_TIME_SET_CURRENT(began);
	done = errand_attempt(errand);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, began);

	note_stall(errand, counted, (int64) INSTR_TIME_GET_MICROSEC(elapsed));
	errand_check_expiry(errand);
	return done;
}

/* Wait for the worker to make a claim; false if the caller must reserve privately. */
static bool
draw_from_worker(Handle *handle, int64 *id)
{
	Errand		errand;
	bool		counted = false;

	if (!needs_worker(&errand.request, REQUEST_SEGMENT, handle->tag))
		return false;

	errand_begin(&errand, leaf_refill_timeout);
	while (!stall(&errand, &counted))
	{
		if (!needs_worker(&errand.request, REQUEST_SEGMENT, handle->tag))
			return false;
	}

	handle->claim = errand.reply.claim;
	handle->claim.entry = shmem_address(errand.reply.claimed_entry);
	*id = claim_pop(&handle->claim);
	return true;
}

static pg_noinline Datum
draw_slowly(Handle *handle, uint64 ticket)
{
	const Source *source = settings_source();
	int64		id;

	while (!private_draw(handle->tag, source, &id) &&
		   !draw_from_buffers(handle, source, ticket, &id) &&
		   !draw_from_worker(handle, &id))
		private_refill(handle->tag, source);

	handle->last_id = id;
	return Int64GetDatum(id);
}

/* Making only tail calls spares the fast path a stack frame. */
static inline Datum
draw(Handle *handle)
{
	uint64		ticket;
	int64		id;

	if (unlikely(!claim_try(&handle->claim, &ticket, &id)))
		return draw_slowly(handle, ticket);

	handle->last_id = id;
	return Int64GetDatum(id);
}

static inline bool
tag_is_constant(const FmgrInfo *flinfo)
{
	const Node *call = flinfo->fn_expr;

	return call != NULL && IsA(call, FuncExpr) && IsA(linitial(((const FuncExpr *) call)->args), Const);
}

/* Check that a draw is allowed, find its handle, and draw. */
static pg_noinline Datum
resolve_and_draw(FunctionCallInfo fcinfo)
{
	FmgrInfo   *flinfo = fcinfo->flinfo;
	Datum		tag = tag_argument(fcinfo);
	const Source *source = source_for_drawing("leaf_next_id()");
	Handle	   *handle = handle_for_tag(tag);

	if (unlikely(handle->source_id != source->id))
	{
		handle->claim = (Claim) {0};
		handle->source_id = source->id;
	}

	if (tag_is_constant(flinfo))
	{
		if (flinfo->fn_extra == NULL)
			flinfo->fn_extra = MemoryContextAlloc(flinfo->fn_mcxt, sizeof(CallSite));
		*(CallSite *) flinfo->fn_extra = (CallSite) {handle, settings_version, source->allocator_id != 0};
	}
	return draw(handle);
}

Datum
leaf_next_id(PG_FUNCTION_ARGS)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL || site->settings_version != settings_version ||
				 (unlikely(XactReadOnly) && !site->read_only_ok)))
		return resolve_and_draw(fcinfo);
	return draw(site->handle);
}

Datum
leaf_last_id(PG_FUNCTION_ARGS)
{
	const Handle *handle = handle_for_tag(tag_argument(fcinfo));

	if (!claim_is_current(&handle->claim) && !settings_have_allocator() && handle_tag_is_gone(handle))
		report_missing_tag(handle->tag);
	if (handle->last_id == NO_ID)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this session has not yet drawn an ID from tag \"%s\"", handle->tag));
	PG_RETURN_INT64(handle->last_id);
}

Datum
leaf_reserve(PG_FUNCTION_ARGS)
{
	const char *tag = tag_from_datum(tag_argument(fcinfo));
	RangeOrder	order = {.is_block = true};
	const Source *source;
	Errand		errand;

	if (PG_ARGISNULL(1))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("count must not be null"));
	order.wanted = PG_GETARG_INT64(1);
	order_check(&order);
	if (settings_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot reserve a block when leaf.id_increment is greater than 1"),
				errdetail("A contiguous block would contain IDs of other nodes."));
	source = source_for_drawing("leaf_reserve()");

	errand_begin(&errand, leaf_refill_timeout);
	do
	{
		errand_check_expiry(&errand);
		if (!needs_worker(&errand.request, REQUEST_RANGE, tag))
			return result_range(private_reserve_block(tag, source, &order));
		order.floor = errand.request.range.floor;
		errand.request.range = order;
	} while (!errand_attempt(&errand));

	return result_range(errand.reply.grant.range);
}
