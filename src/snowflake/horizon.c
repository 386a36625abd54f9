/*-------------------------------------------------------------------------
 *
 * horizon.c
 *	  The stored time that no snowflake ID of a database has reached.
 *
 * After a restart, IDs resume at the horizon, whatever the clock says.  It is
 * kept in a sequence, which outlives a rollback, goes to standbys and into
 * dumps, and can be written without the worker.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgrprotos.h"

#include "catalog/table.h"
#include "runtime/clock.h"
#include "snowflake/horizon.h"

/* One backend raises the horizon this early, so that the others need not wait. */
#define RAISE_EARLY_MS 250

/* The subtransaction that created the extension, until the transaction ends */
static SubTransactionId replaced_in;

/* Call a sequence function whatever the drawing role's rights; 0 for null. */
static int64
call_sequence_function(PGFunction function, int64 value)
{
	LOCAL_FCINFO(fcinfo, 2);
	bool		was_read_only = XactReadOnly;
	Oid			user;
	int			context;
	Datum		result;

	InitFunctionCallInfoData(*fcinfo, NULL, 2, InvalidOid, NULL, NULL);
	fcinfo->args[0] = (NullableDatum) {.value = ObjectIdGetDatum(extension_relid("leaf_horizon", false))};
	fcinfo->args[1] = (NullableDatum) {.value = Int64GetDatum(value)};

	/* An abort restores both.  With an allocator, read-only callers may draw. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = RecoveryInProgress();
	result = function(fcinfo);
	XactReadOnly = was_read_only;
	SetUserIdAndSecContext(user, context);

	return fcinfo->isnull ? 0 : DatumGetInt64(result);
}

/* The stored horizon; 0 before the first draw. */
int64
horizon_read(void)
{
	int64		stored = call_sequence_function(pg_sequence_last_value, 0);

	return Min(stored, TICK_MAX_MS);
}

/* Make "ms" and the lead after it permitted, on disk and then in "horizon". */
static void
store(TimeBounds *horizon, int64 ms)
{
	call_sequence_function(setval_oid, ms + HORIZON_LEAD_MS);
	XLogFlush(XactLastRecEnd);

	horizon->until_ms = ms + HORIZON_LEAD_MS;
	horizon->renew_ms = horizon->until_ms - RAISE_EARLY_MS;
}

static LOCKTAG
horizon_lock_tag(void)
{
	LOCKTAG		tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, extension_relid("leaf_horizon", false), 0);
	return tag;
}

/*
 * setval() overwrites blindly, so reading, raising and publishing are done
 * under one lock.  The sequence's own lock comes first, lest we wait for DROP
 * EXTENSION while holding up a transaction that it waits for.
 */
static bool
lock_horizon(const LOCKTAG *tag, bool wait)
{
	LockRelationOid(tag->locktag_field3, RowExclusiveLock);
	return LockAcquire(tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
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
 * Otherwise the horizon moves to follow "ms": back only after a reset.
 */
static void
advance(TimeBounds *horizon, int64 ms)
{
	int64		stored = horizon_read();

	if (stored > horizon->until_ms)
	{
		bounds_start_at(horizon, stored);
		horizon->renew_ms = horizon->until_ms = stored;
	}
	else if (ms >= horizon->from_ms)
		store(horizon, ms);
}

/* Bounds that cover "ms", unless they begin later. */
TimeBounds
horizon_bounds(int64 ms)
{
	uint64		resets = pg_atomic_read_u64(&leaf_shared->clock.clock_resets);
	TimeBounds	horizon;
	bool		current = fetch(&horizon, resets);
	LOCKTAG		tag;

	if (current && ms < horizon.renew_ms)
		return horizon;

	tag = horizon_lock_tag();
	if (!lock_horizon(&tag, !current || ms >= horizon.until_ms))
	{
		horizon.renew_ms = horizon.until_ms;
		return horizon;
	}
	if (!fetch(&horizon, resets) || ms >= horizon.renew_ms)
	{
		advance(&horizon, ms);
		publish(&horizon, resets);
	}
	LockRelease(&tag, ExclusiveLock, false);
	return horizon;
}

/* Bring a horizon that is too far ahead back to the clock. */
void
horizon_reset(void)
{
	LOCKTAG		tag = horizon_lock_tag();
	uint64		resets = pg_atomic_read_u64(&leaf_shared->clock.clock_resets);
	TimeBounds	horizon;
	int64		stored;
	int64		now;

	lock_horizon(&tag, true);
	fetch(&horizon, resets);
	stored = horizon_read();
	now = wall_clock_ms();
	if (Max(stored, horizon.until_ms) > now + HORIZON_LEAD_MS)
	{
		horizon = (TimeBounds) {.from_ms = now};
		store(&horizon, now);
		publish(&horizon, resets);
	}
	LockRelease(&tag, ExclusiveLock, false);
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
