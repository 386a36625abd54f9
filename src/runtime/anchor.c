/*-------------------------------------------------------------------------
 *
 * anchor.c
 *	  Finding leaf's shared memory, and making sure that it is of this build.
 *
 * The anchor is the one piece that is found by name.  It leads to a dynamic area,
 * and to the root of all that is in there.
 *
 * A package upgrade replaces the library under a running server, whose old
 * processes go on using the old code.  They must not share memory with the new,
 * nor may the new make memory of their own: two snowflake generators would
 * repeat each other's IDs.  So the anchor's name and fields never change, and
 * it records a checksum of the headers that its creator was built from.  Release
 * 1.0.0 has no anchor but a larger struct of the same name, and PostgreSQL
 * refuses whichever of the two sizes comes second.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "runtime/compat.h"
#include "runtime/private.h"

typedef struct Anchor
{
	uint32		layout;			/* LEAF_LAYOUT_CHECKSUM of its creator */
	int			tranche_id;
	LWLock		lock;			/* guards the two below */
	dsa_handle	area;
	dsa_pointer root;
} Anchor;

static shmem_startup_hook_type previous_startup_hook;

static void
initialize_anchor(COMPAT_INITIALIZER_ARGS)
{
	Anchor	   *anchor = memory;

	anchor->layout = LEAF_LAYOUT_CHECKSUM;
	anchor->tranche_id = compat_new_tranche("leaf");
	LWLockInitialize(&anchor->lock, anchor->tranche_id);
	anchor->area = DSM_HANDLE_INVALID;
	anchor->root = InvalidDsaPointer;
}

static void
report_other_build(void)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("another version of the leaf library is in use on this server"),
			errdetail("The library has been replaced since the server started."),
			errhint("Restart the server."));
}

/* PostgreSQL's own errors here do not say what to do. */
static Anchor *
find_anchor(void)
{
	Anchor	   *volatile anchor = NULL;

	PG_TRY();
	{
		anchor = compat_named_shmem("leaf", sizeof(Anchor), initialize_anchor);
	}
	PG_CATCH();
	{
		int			code = geterrcode();

		if (code != ERRCODE_INTERNAL_ERROR && code != ERRCODE_OUT_OF_MEMORY)
			PG_RE_THROW();
		FlushErrorState();
		if (code == ERRCODE_INTERNAL_ERROR)
			report_other_build();
		ereport(ERROR,
				errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("out of shared memory for leaf"),
				errdetail("The lock table may have used up what the server keeps spare."),
				errhint("Add leaf to shared_preload_libraries, or raise max_locks_per_transaction, and restart the server."));
	}
	PG_END_TRY();

	if (anchor->layout != LEAF_LAYOUT_CHECKSUM)
		report_other_build();
	return anchor;
}

static void
at_shmem_startup(void)
{
	if (previous_startup_hook != NULL)
		previous_startup_hook();
	find_anchor();
}

/*
 * If we are preloaded, take our few bytes of the main segment before the lock
 * table can.  Otherwise they nearly always fit in what its last chunk leaves.
 */
void
anchor_reserve(void)
{
	if (COMPAT_NAMED_SHMEM_IS_FIXED && process_shared_preload_libraries_in_progress)
	{
		previous_startup_hook = shmem_startup_hook;
		shmem_startup_hook = at_shmem_startup;
	}
}

/* Attach to the area for good, and return its root; the first caller makes both. */
void *
anchor_attach(dsa_area **area, Size size, void (*initialize) (void *root, int tranche_id))
{
	Anchor	   *anchor = find_anchor();
	MemoryContext caller_context = MemoryContextSwitchTo(TopMemoryContext);
	dsa_area   *attached;

	compat_name_tranche(anchor->tranche_id, "leaf");
	LWLockAcquire(&anchor->lock, LW_EXCLUSIVE);
	if (anchor->area == DSM_HANDLE_INVALID)
	{
		attached = dsa_create(anchor->tranche_id);
		anchor->root = dsa_allocate0(attached, size);
		initialize(dsa_get_address(attached, anchor->root), anchor->tranche_id);
		dsa_pin(attached);
		anchor->area = dsa_get_handle(attached);
	}
	else
		attached = dsa_attach(anchor->area);
	LWLockRelease(&anchor->lock);

	dsa_pin_mapping(attached);
	MemoryContextSwitchTo(caller_context);
	*area = attached;
	return dsa_get_address(attached, anchor->root);
}
