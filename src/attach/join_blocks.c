/*-------------------------------------------------------------------------
 *
 * join_blocks.c
 *	  Giving every confined sequence a new block while clients draw.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "attach/attach.h"
#include "attach/private.h"
#include "runtime/runtime.h"
#include "segment/segment.h"

/* False if that takes longer than the time given. */
static bool
try_lock_all(const List *sequences, int timeout_ms)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	int64		deadline = steady_clock_ms() + timeout_ms;
	volatile bool locked = true;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		int			guc_level = NewGUCNestLevel();
		ListCell   *cell;

		foreach(cell, sequences)
		{
			set_config_option("lock_timeout", psprintf("%d", (int) Max(deadline - steady_clock_ms(), 1)),
							  PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
			old_sequence_lock(lfirst_oid(cell), true);
		}
		AtEOXact_GUC(false, guc_level);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		locked = false;
	}
	PG_END_TRY();

	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return locked;
}

/* Clients take sequences in any order.  We let go before one of them would see a deadlock. */
static void
lock_all(const List *sequences)
{
	int64		deadline = LockTimeout > 0 ? steady_clock_ms() + LockTimeout : PG_INT64_MAX;

	while (!try_lock_all(sequences, DeadlockTimeout / 2))
	{
		if (steady_clock_ms() > deadline)
			ereport(ERROR,
					errcode(ERRCODE_LOCK_NOT_AVAILABLE),
					errmsg("could not lock the confined sequences within lock_timeout"));
		sleep_on_latch(DeadlockTimeout / 10, LEAF_WAIT_REFILL);
	}
}

List *
blocks_renew_all(void)
{
	Confine		confine = {.on_node = admin_begin(true), .renew = true};
	List	   *sequences = user_sequences();
	List	   *relids = NIL;
	List	   *tags = NIL;
	ListCell   *cell;

	foreach(cell, sequences)
	{
		const UserSequence *sequence = lfirst(cell);

		if (sequence->confinement != UNCONFINED || sequence->recorded_tag != NULL)
			relids = lappend_oid(relids, sequence->relid);
	}
	lock_all(relids);
	foreach(cell, relids)
		tags = lappend(tags, confine_sequence(lfirst_oid(cell), &confine)->tag);
	return tags;
}
