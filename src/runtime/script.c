/*-------------------------------------------------------------------------
 *
 * script.c
 *	  Keeping this release's SQL scripts from running on an earlier library.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "runtime/runtime.h"

PG_FUNCTION_INFO_V1(leaf_require_1_2);

/*
 * A connection that has loaded an earlier library lacks this symbol.  One that
 * has loaded ours cannot attach to the shared memory of an earlier one.
 */
Datum
leaf_require_1_2(PG_FUNCTION_ARGS)
{
	shmem_attach();
	PG_RETURN_VOID();
}
