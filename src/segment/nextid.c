/*-------------------------------------------------------------------------
 *
 * nextid.c
 *	  leaf_next_id(), leaf_last_id() and leaf_reserve().
 *
 * A draw takes its ID from the first of these that has one: the backend's cursor,
 * without a lock; the transaction's private segment; the shared buffer; a new
 * segment, for which it waits.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "segment/private.h"

PG_FUNCTION_INFO_V1(leaf_next_id);
PG_FUNCTION_INFO_V1(leaf_last_id);
PG_FUNCTION_INFO_V1(leaf_reserve);

/* Kept in fn_extra.  The version stays zero unless the tag is a constant. */
typedef struct CallSite
{
	SessionTag *session_tag;
	uint64		cache_version;
	bool		read_only_ok;
	bool		tag_is_constant;
} CallSite;

/* Most sites draw only once, and need no more than to point here. */
static CallSite drawn_once;

static inline Datum
tag_argument(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(0)))
		report_null_argument("tag");
	return PG_GETARG_DATUM(0);
}

static void
notice_changes(void)
{
	tag_acl_notice_changes();
	draw_hooks.notice_changes();
}

/* The part of source_for_drawing() whose result can change under one cache_version */
static inline void
source_recheck(const char *function)
{
	cluster_notice_promotion();
	if (unlikely(XactReadOnly || buffers_need_verifying))
		source_for_drawing(function);
}

static inline void
use_source(SessionTag *session_tag, const Source *source)
{
	if (unlikely(session_tag->source_id != source->id))
	{
		session_tag->cursor = (SegmentCursor) {0};
		session_tag->source_id = source->id;
	}
}

/* Do what must precede a role's draws.  A change meanwhile brings us back. */
static pg_noinline SessionTag *
check_tag(Datum tag)
{
	uint64		version = cache_version;
	const char *name = tag_from_datum(tag);
	SessionTag *session_tag;

	cluster_check_draw(name);
	tag_acl_check(name, false);
	draw_hooks.before_draw(name);

	session_tag = session_tag_get(tag);
	use_source(session_tag, cluster_source());
	session_tag->checked_role = GetUserId();
	session_tag->checked_version = version;
	return session_tag;
}

static inline Datum
hand_out(SessionTag *session_tag, int64 id)
{
	session_tag->last_id = id;
	session_tag->drawn_sum += id_weight(id);
	return Int64GetDatum(id);
}

/* A missing tag is an error here. */
static Datum
draw_from_source(SessionTag *session_tag, uint64 position)
{
	int64		id;

	source_next_id(session_tag->tag, &session_tag->cursor, position, false, &id);
	return hand_out(session_tag, id);
}

static pg_noinline Datum
draw_slowly(SessionTag *session_tag, uint64 position, TagCreator create)
{
	const char *tag;
	int64		id;

	if (create == NULL)
		return draw_from_source(session_tag, position);
	if (source_next_id(session_tag->tag, &session_tag->cursor, position, true, &id))
		return hand_out(session_tag, id);

	/* Making a tag can involve other draws, which may free the SessionTag. */
	tag = pstrdup(session_tag->tag);
	create(tag, NULL);

	/* The right to draw from a missing tag says nothing of the new one. */
	notice_changes();
	return draw_from_source(check_tag(CStringGetTextDatum(tag)), NO_POSITION);
}

/* Making only tail calls spares the fast path a stack frame. */
static inline Datum
draw(SessionTag *session_tag, TagCreator create)
{
	uint64		position;
	int64		id;

	if (unlikely(!cursor_try_next(&session_tag->cursor, &position, &id)))
		return draw_slowly(session_tag, position, create);
	return hand_out(session_tag, id);
}

static inline bool
tag_is_constant(const FmgrInfo *flinfo)
{
	const Node *call = flinfo->fn_expr;

	return call != NULL && IsA(call, FuncExpr) && IsA(linitial(((const FuncExpr *) call)->args), Const);
}

/* The SessionTag from which the current role may draw; most often the one given */
static inline SessionTag *
resolve(SessionTag *session_tag, Datum tag, const char *function)
{
	if (likely(session_tag->checked_version == cache_version && session_tag->checked_role == GetUserId()))
		return session_tag;
	source_for_drawing(function);
	return check_tag(tag);
}

/*
 * The first draw of a statement takes note of changes in the catalogs.  At a site
 * that outlives its statement, every draw counts as the first.
 */
static pg_noinline Datum
draw_first(FunctionCallInfo fcinfo, const char *function, TagCreator create)
{
	static bool has_drawn;
	Datum		tag = tag_argument(fcinfo);

	if (unlikely(!has_drawn))
	{
		has_drawn = true;
		source_expect_draw(TextDatumGetCString(tag));
	}
	notice_changes();
	source_recheck(function);
	if (tag_acl_check_lasts(fcinfo->flinfo))
		fcinfo->flinfo->fn_extra = &drawn_once;
	return draw(resolve(session_tag_get_again(tag), tag, function), create);
}

/* A later draw, for which the CallSite has no valid SessionTag */
static pg_noinline Datum
resolve_and_draw(FunctionCallInfo fcinfo, const char *function, TagCreator create)
{
	FmgrInfo   *flinfo = fcinfo->flinfo;
	Datum		tag = tag_argument(fcinfo);
	CallSite   *site = flinfo->fn_extra;
	SessionTag *session_tag;

	if (unlikely(site == &drawn_once))
	{
		site = flinfo->fn_extra = MemoryContextAlloc(flinfo->fn_mcxt, sizeof(CallSite));
		*site = (CallSite) {.tag_is_constant = tag_is_constant(flinfo)};
	}
	if (unlikely(XactReadOnly))
		source_for_drawing(function);

	session_tag = resolve(session_tag_get(tag), tag, function);
	if (site->tag_is_constant)
	{
		site->session_tag = session_tag;
		site->cache_version = session_tag->checked_version;
		site->read_only_ok = cluster_has_allocator();
	}
	return draw(session_tag, create);
}

static pg_attribute_always_inline Datum
draw_for_call(FunctionCallInfo fcinfo, const char *function, TagCreator create)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL))
		return draw_first(fcinfo, function, create);
	if (unlikely(site->cache_version != cache_version || (unlikely(XactReadOnly) && !site->read_only_ok)))
		return resolve_and_draw(fcinfo, function, create);
	return draw(site->session_tag, create);
}

Datum
leaf_next_id(PG_FUNCTION_ARGS)
{
	return draw_for_call(fcinfo, "leaf_next_id()", NULL);
}

Datum
draw_or_create(FunctionCallInfo fcinfo, const char *function, TagCreator create)
{
	return draw_for_call(fcinfo, function, create);
}

bool
draw_again(SessionTag *session_tag, int64 *id)
{
	uint64		position;

	if (!cursor_try_next(&session_tag->cursor, &position, id) &&
		!source_next_id(session_tag->tag, &session_tag->cursor, position, true, id))
		return false;
	hand_out(session_tag, *id);
	return true;
}

int64
draw_transient(Datum tag, const char *function, TagCreator create, void *arg)
{
	const Source *source = source_for_drawing(function);
	SessionTag *session_tag = session_tag_get_transient(tag);
	int64		id;

	cluster_check_draw(session_tag->tag);
	use_source(session_tag, source);
	if (draw_again(session_tag, &id))
		return id;

	create(pstrdup(session_tag->tag), arg);
	return DatumGetInt64(draw_from_source(session_tag_get_transient(tag), NO_POSITION));
}

Datum
leaf_last_id(PG_FUNCTION_ARGS)
{
	const SessionTag *session_tag = session_tag_get(tag_argument(fcinfo));

	if (!cursor_is_current(&session_tag->cursor) && !cluster_has_allocator() && session_tag_is_gone(session_tag))
		report_missing_tag(session_tag->tag);
	if (session_tag->last_id == NO_ID)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this session has not yet drawn an ID from tag \"%s\"", session_tag->tag));
	PG_RETURN_INT64(session_tag->last_id);
}

Datum
leaf_reserve(PG_FUNCTION_ARGS)
{
	const char *tag = tag_from_datum(tag_argument(fcinfo));
	RangeRequest ask = {.is_block = true};

	check_not_null(fcinfo, 1, "count");
	ask.wanted = PG_GETARG_INT64(1);
	range_request_check(&ask);
	if (cluster_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot reserve a block when leaf.id_increment is greater than 1"),
				errdetail("A contiguous block would contain IDs of other nodes."));
	source_for_drawing("leaf_reserve()");
	notice_changes();
	check_tag(PG_GETARG_DATUM(0));
	return result_range(source_reserve_block(tag, &ask));
}
