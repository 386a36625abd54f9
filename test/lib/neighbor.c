/*-------------------------------------------------------------------------
 *
 * neighbor.c
 *	  A library that does to leaf what other extensions do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/inval.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(take_relcache_callbacks);
PG_FUNCTION_INFO_V1(evaluate_calls);

static void
ignore_change(Datum arg, Oid relid)
{
}

Datum
take_relcache_callbacks(PG_FUNCTION_ARGS)
{
	for (int i = 0; i < PG_GETARG_INT32(0); i++)
		CacheRegisterRelcacheCallback(ignore_change, 0);
	PG_RETURN_VOID();
}

/* Simplify an expression outside any query, evaluate each arm of it alone, and count them. */
Datum
evaluate_calls(PG_FUNCTION_ARGS)
{
	Node	   *tree = eval_const_expressions(NULL, stringToNode(TextDatumGetCString(PG_GETARG_DATUM(0))));
	List	   *arms = IsA(tree, CoalesceExpr) ? ((CoalesceExpr *) tree)->args : list_make1(tree);
	ListCell   *cell;

	foreach(cell, arms)
		evaluate_expr(lfirst(cell), exprType(lfirst(cell)), -1, InvalidOid);
	PG_RETURN_INT32(list_length(arms));
}
