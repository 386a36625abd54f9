/*-------------------------------------------------------------------------
 *
 * script.c
 *	  Keeping this release's SQL scripts from running on an earlier library.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/inval.h"

#include "runtime/runtime.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_require_1_2);

/*
 * A connection that has loaded an earlier library lacks this symbol.  One that
 * has loaded ours cannot attach to the shared memory of an earlier one.
 */
Datum
leaf_require_1_2(PG_FUNCTION_ARGS)
{
	Oid			alloc = extension_relid("leaf_alloc", true);

	shmem_attach();

	/* Have every connection look at the version again. */
	if (OidIsValid(alloc))
		CacheInvalidateRelcacheByRelid(alloc);
	PG_RETURN_VOID();
}
