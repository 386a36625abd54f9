/*-------------------------------------------------------------------------
 *
 * copy_batch.c
 *	  Letting COPY insert rows in batches although their IDs come from leaf.
 *
 * COPY inserts rows one by one if a column's default is volatile, in case it
 * reads the table being loaded.  It makes an exception for sequences.  Draws
 * deserve the same, and get it by being simplified to
 *
 * 		COALESCE(leaf_forward_draw(arguments, function), <a sequence's next value>)
 *
 * The forwarder is declared stable, which satisfies COPY.  The second term is
 * never reached, but keeps the expression volatile, so that it is evaluated for
 * each row.  Nobody but COPY gets to see this.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "runtime/runtime.h"

#define MAX_DRAW_ARGUMENTS 2

PG_FUNCTION_INFO_V1(leaf_draw_support);
PG_FUNCTION_INFO_V1(leaf_forward_draw);

static Oid
find_forwarder(Oid draw)
{
	const Oid	argument_type = INTERNALOID;

	return function_in_schema(get_func_namespace(draw), "leaf_forward_draw", 1, &argument_type);
}

/* The forwarder only passes a Datum on, so it serves draws of any type. */
static CoalesceExpr *
batchable_draw(const FuncExpr *draw, Oid forwarder)
{
	Const	   *function = makeConst(INTERNALOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(draw->funcid), false, true);
	FuncExpr   *forward = makeFuncExpr(forwarder, draw->funcresulttype, lappend(list_copy(draw->args), function),
									   InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	NextValueExpr *unreached = makeNode(NextValueExpr);
	CoalesceExpr *result = makeNode(CoalesceExpr);

	unreached->typeId = draw->funcresulttype;
	result->coalescetype = draw->funcresulttype;
	result->args = list_make2(forward, unreached);
	result->location = -1;
	return result;
}

/*
 * Others also simplify outside any query, and may evaluate the arm that COPY never
 * reaches.  They may even do so from a trigger that COPY fires.  What sets COPY apart
 * is the memory context in which it prepares its defaults.
 */
static bool
is_for_copy(const SupportRequestSimplify *request)
{
	return request->root == NULL && strcmp(CurrentMemoryContext->name, "COPY") == 0;
}

/* Planner support function of the draws.  A user whom the forwarder would fail is left alone. */
Datum
leaf_draw_support(PG_FUNCTION_ARGS)
{
	const SupportRequestSimplify *request = (const SupportRequestSimplify *) PG_GETARG_POINTER(0);
	Oid			forwarder;

	if (!IsA(request, SupportRequestSimplify) || !is_for_copy(request) ||
		list_length(request->fcall->args) > MAX_DRAW_ARGUMENTS)
		PG_RETURN_POINTER(NULL);

	forwarder = find_forwarder(request->fcall->funcid);
	if (!OidIsValid(forwarder) || !may_execute(forwarder))
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(batchable_draw(request->fcall, forwarder));
}

/* Do for the draw what the executor has done for the forwarder. */
static FmgrInfo *
prepare_call(Oid function, const FmgrInfo *forwarder)
{
	FmgrInfo   *draw = MemoryContextAlloc(forwarder->fn_mcxt, sizeof(FmgrInfo));

	if (!may_execute(function))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
	InvokeFunctionExecuteHook(function);

	fmgr_info_cxt(function, draw, forwarder->fn_mcxt);
	fmgr_info_set_expr(forwarder->fn_expr, draw);
	return draw;
}

/*
 * Call the function that the last argument names, with those before it.
 * That argument's type is "internal", for which SQL can only pass a null.
 */
Datum
leaf_forward_draw(PG_FUNCTION_ARGS)
{
	FmgrInfo   *flinfo = fcinfo->flinfo;
	short		last = (short) (PG_NARGS() - 1);

	LOCAL_FCINFO(call, MAX_DRAW_ARGUMENTS);

	if (PG_ARGISNULL(last))
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot call leaf_forward_draw() directly"));

	if (flinfo->fn_extra == NULL)
		flinfo->fn_extra = prepare_call(PG_GETARG_OID(last), flinfo);

	InitFunctionCallInfoData(*call, flinfo->fn_extra, last, InvalidOid, NULL, NULL);
	for (int i = 0; i < last; i++)
		call->args[i] = fcinfo->args[i];
	return FunctionCallInvoke(call);
}
