/*-------------------------------------------------------------------------
 *
 * horizon.c
 *	  The stored time that no snowflake ID of a database has reached.
 *
 * After a restart, IDs resume at the horizon, whatever the clock says.  It is
 * kept in a sequence, which outlives a rollback, goes to standbys and into
 * dumps, and can be written without the worker.
 *
 * Loading an old dump sets that sequence back, and so may a subscription.  So there
 * is a copy that neither touches, and the greater of the two counts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "storage/lmgr.h"

#include "runtime/runtime.h"
#include "snowflake/private.h"
#include "store/store.h"

/* One backend raises the horizon this early, so that the others need not wait. */
#define RAISE_EARLY_MS 250

/* The subtransaction that created the extension, until the transaction ends */
static SubTransactionId replaced_in;

typedef struct HorizonSequences
{
	Oid			dumped;
	Oid			copy;
} HorizonSequences;

/*
 * DROP EXTENSION locks its relations in no fixed order.  Waiting for one while
 * holding the other could deadlock with it.
 */
static void
lock_both(Oid awaited, Oid other)
{
	for (;;)
	{
		Oid			busy = other;

		LockRelationOid(awaited, RowExclusiveLock);
		if (ConditionalLockRelationOid(other, RowExclusiveLock))
			return;
		UnlockRelationOid(awaited, RowExclusiveLock);
		other = awaited;
		awaited = busy;
	}
}

/* Find and lock them.  The extension may be replaced while we wait. */
static HorizonSequences
find_sequences(void)
{
	HorizonSequences locked = {InvalidOid, InvalidOid};

	for (;;)
	{
		Oid			dumped = extension_relid("leaf_horizon", false);
		Oid			copy = extension_relid("leaf_horizon_copy", false);

		if (dumped == locked.dumped && copy == locked.copy)
			return locked;
		lock_both(dumped, copy);
		locked = (HorizonSequences) {dumped, copy};
	}
}

static int64
read_stored(HorizonSequences sequences)
{
	int64		dumped = sequence_read(sequences.dumped);
	int64		copy = sequence_read_own(sequences.copy);

	return Min(Max(dumped, copy), TICK_MAX_MS);
}

/* The stored horizon; 0 before the first draw. */
int64
horizon_read(void)
{
	return read_stored(find_sequences());
}

/* Make "ms" and the lead after it permitted, on disk and then in "horizon". */
static void
store(HorizonSequences sequences, TimeBounds *horizon, int64 ms)
{
	sequence_write(sequences.dumped, ms + HORIZON_LEAD_MS);
	sequence_write_own(sequences.copy, ms + HORIZON_LEAD_MS);
	XLogFlush(XactLastRecEnd);

	horizon->until_ms = ms + HORIZON_LEAD_MS;
	horizon->renew_ms = horizon->until_ms - RAISE_EARLY_MS;
}

/* Copy the shared horizon; false if the clock was reset since it was set. */
static bool
fetch(TimeBounds *horizon, uint64 resets)
{
	bool		current;

	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	*horizon = leaf_database->horizon;
	current = leaf_database->horizon_resets >= resets;
	LWLockRelease(&leaf_database->lock);
	return current;
}

static void
publish(const TimeBounds *horizon, uint64 resets)
{
	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	leaf_database->horizon = *horizon;
	leaf_database->horizon_resets = resets;
	LWLockRelease(&leaf_database->lock);
}

/*
 * A stored horizon beyond the one we know was left by an earlier run, a
 * primary or a restore.  IDs may have been drawn right up to it, so they
 * resume there.  It does not enter the server's ticks until a draw has found
 * it near enough to the clock, or it would stop every other database.
 *
 * Otherwise the horizon moves to follow "ms": back only after a reset.  Even
 * then it stays a lead above the clock, since "ms" may be the start of a long
 * period in which other layouts have drawn later times.
 */
static void
advance(HorizonSequences sequences, TimeBounds *horizon, int64 ms)
{
	int64		stored = read_stored(sequences);
	int64		now = wall_clock_ms();

	if (stored > horizon->until_ms)
	{
		bounds_start_at(horizon, stored);
		horizon->renew_ms = horizon->until_ms = stored;
	}
	else if (ms >= horizon->from_ms)
		store(sequences, horizon, ms + HORIZON_LEAD_MS < horizon->until_ms ? Max(ms, now) : ms);
}

/* Bounds that cover "ms", unless they begin later. */
TimeBounds
horizon_bounds(int64 ms)
{
	uint64		resets = pg_atomic_read_u64(&leaf_shared->clock.clock_resets);
	TimeBounds	horizon;
	bool		current = fetch(&horizon, resets);
	HorizonSequences sequences;

	if (current && ms < horizon.renew_ms)
		return horizon;

	sequences = find_sequences();
	if (!sequence_lock(sequences.dumped, !current || ms >= horizon.until_ms))
	{
		horizon.renew_ms = horizon.until_ms;
		return horizon;
	}
	if (!fetch(&horizon, resets) || ms >= horizon.renew_ms)
	{
		advance(sequences, &horizon, ms);
		publish(&horizon, resets);
	}
	sequence_unlock(sequences.dumped);
	return horizon;
}

/* Bring a horizon that is too far ahead back to the clock. */
void
horizon_reset(void)
{
	HorizonSequences sequences = find_sequences();
	uint64		resets = pg_atomic_read_u64(&leaf_shared->clock.clock_resets);
	TimeBounds	horizon;
	int64		stored;
	int64		now;

	sequence_lock(sequences.dumped, true);
	fetch(&horizon, resets);
	stored = read_stored(sequences);
	now = wall_clock_ms();
	if (Max(stored, horizon.until_ms) > now + HORIZON_LEAD_MS)
	{
		horizon = (TimeBounds) {.from_ms = now};
		store(sequences, &horizon, now);
		publish(&horizon, resets);
	}
	sequence_unlock(sequences.dumped);
}

/* Make the next draw consult the sequence, which is now another one. */
static void
forget(void)
{
	const TimeBounds none = {0};

	publish(&none, 0);
	pg_atomic_fetch_add_u64(&leaf_shared->clock.bounds_version, 1);
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		return;
	if (event != XACT_EVENT_COMMIT && replaced_in != InvalidSubTransactionId)
		forget();
	replaced_in = InvalidSubTransactionId;
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId aborted,
						SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB && replaced_in >= aborted)
		forget();
}

/* This transaction creates a new sequence.  A rollback may restore the old. */
void
horizon_replace(void)
{
	static bool callbacks_registered;

	if (!callbacks_registered)
	{
		RegisterXactCallback(at_transaction_event, NULL);
		RegisterSubXactCallback(at_subtransaction_event, NULL);
		callbacks_registered = true;
	}
	replaced_in = GetCurrentSubTransactionId();
	forget();
}
