/*-------------------------------------------------------------------------
 *
 * cleanup.c
 *	  Clearing away the shared state of what no longer exists.
 *
 * Nothing announces that a database or the extension has been dropped.  We look
 * for dropped databases now and then, and clean up after the extension when it
 * is next created.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "segment/segment.h"
#include "snowflake/snowflake.h"
#include "worker/private.h"

PG_FUNCTION_INFO_V1(leaf_forget_installation);
PG_FUNCTION_INFO_V1(leaf_finish_script);

/* Needs a transaction. */
void
sweep_dropped_databases(void)
{
	dsa_pointer pointer;

	shmem_find_dropped_databases();
	while (DsaPointerIsValid(pointer = shmem_unlink_dropped_database(false)))
	{
		LeafDatabase *database = shmem_address(pointer);

		buffer_table_destroy(database->tags);
		shmem_free(&database->directory);
		queue_destroy(database);
		dsa_free(leaf_area, pointer);
	}
}

/*
 * Called by the install script.  Any earlier leaf_alloc is gone by now, or
 * locked by our own DROP, so no segment of it can arrive after this.
 */
Datum
leaf_forget_installation(PG_FUNCTION_ARGS)
{
	shmem_attach();
	edit_forget_all_tags();
	horizon_replace();
	sweep_dropped_databases();
	PG_RETURN_VOID();
}

/* Called at the end of the install and update scripts. */
Datum
leaf_finish_script(PG_FUNCTION_ARGS)
{
	/* This fails if processes of the previous release still share memory. */
	shmem_attach();

	/* A restored dump is no failover, on whichever timeline it lands. */
	timeline_settle();
	PG_RETURN_VOID();
}
