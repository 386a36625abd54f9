/*-------------------------------------------------------------------------
 *
 * leaf_worker.c
 *	  Granting leases on worker IDs, in an allocator's leaf_worker.
 *
 * A new lease begins at the allocator's present, and an ID is free only when
 * its last lease has ended by then.  So the leases of one ID never overlap, and
 * holders that keep within theirs cannot collide, whatever their clocks do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/tableam.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "runtime/runtime.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_worker_edited);

#define Anum_leaf_worker_worker_id		1
#define Anum_leaf_worker_node			2
#define Anum_leaf_worker_leased_until	3
#define Anum_leaf_worker_leased_from	4
#define Anum_leaf_worker_token			5

/* How far ahead a node's clock may be, unless leaf.max_clock_rollback is more */
#define MIN_CLOCK_ALLOWANCE_MS (15 * 60 * 1000)

static const TableColumn leaf_worker_columns[] = {
	{"worker_id", INT4OID},
	{"node", TEXTOID},
	{"leased_until", TIMESTAMPTZOID},
	{"leased_from", TIMESTAMPTZOID},
	{"token", INT8OID},
	{NULL}
};

typedef enum LeaseState
{
	LEASE_FREE,
	LEASE_TAKEN,
	LEASE_OURS,					/* has the request's token */
} LeaseState;

typedef struct WorkerSlot
{
	LeaseState	state;
	ItemPointerData row;		/* invalid if the ID has none */
} WorkerSlot;

/*
 * A holder may resume a lease that has ended, except just after a fork: the lost
 * history may have passed the ID on.
 */
static LeaseState
row_lease_state(TupleTableSlot *row, int64 token, int64 now_ms, bool has_forked)
{
	TimestampTz until = DatumGetTimestampTz(row_get(row, Anum_leaf_worker_leased_until));
	bool		is_running = until > timestamp_from_ms(now_ms);

	if ((is_running || !has_forked) && !TIMESTAMP_NOT_FINITE(until) && !slot_attisnull(row, Anum_leaf_worker_token) &&
		DatumGetInt64(row_get(row, Anum_leaf_worker_token)) == token)
		return LEASE_OURS;
	return is_running ? LEASE_TAKEN : LEASE_FREE;
}

/* The current timeline, if leases of the one before may still run; otherwise 0. */
static TimeLineID
recent_fork(void)
{
	TimeLineID	timeline;
	char		path[MAXPGPATH];
	struct stat history;

	if (RecoveryInProgress())
		return 0;
	timeline = GetWALInsertionTimeLine();
	TLHistoryFilePath(path, timeline);
	if (stat(path, &history) != 0)
		return 0;
	return wall_clock_ms() < (history.st_mtime + 1 + (int64) leaf_worker_lease) * 1000 ? timeline : 0;
}

static WorkerSlot *
read_slots(Table *table, int64 token, int64 now_ms)
{
	WorkerSlot *slots = palloc0((MAX_LEASED_ID + 1) * sizeof(WorkerSlot));
	TableScanDesc scan = table_beginscan_strat(table->relation, table->snapshot, 0, NULL, true, true);
	bool		has_forked = recent_fork() != 0;

	while (table_scan_getnextslot(scan, ForwardScanDirection, table->row))
	{
		int32		id = DatumGetInt32(row_get(table->row, Anum_leaf_worker_worker_id));

		if (id >= 1 && id <= MAX_LEASED_ID)
			slots[id] = (WorkerSlot) {row_lease_state(table->row, token, now_ms, has_forked), table->row->tts_tid};
	}
	table_endscan(scan);
	return slots;
}

/*
 * Which of so many free IDs to lease.  As a rule it is the lowest, so those are
 * the ones that a lost history has leased, for as long as a lease runs.  After
 * two forks in a row, the highest are suspect as well.
 */
static int
choose_among(int count)
{
	TimeLineID	timeline = recent_fork();

	if (timeline == 0)
		return 0;
	return timeline % 2 == 0 ? count - 1 : count / 2;
}

/* The node's own ID if it has one that will do, or else a free one. */
static int32
choose_id(const WorkerSlot *slots, const LeaseRequest *ask)
{
	int32		highest = Min(ask->highest_id, MAX_LEASED_ID);
	int32		free_ids[MAX_LEASED_ID];
	int			count = 0;

	for (int32 id = 1; id <= highest; id++)
	{
		if (id == ask->node_id || id == ask->allocator_id)
			continue;
		if (slots[id].state == LEASE_OURS)
			return id;
		if (slots[id].state == LEASE_FREE)
			free_ids[count++] = id;
	}

	if (count == 0)
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("no worker ID from 1 to %d is free", highest),
				errhint("An ID comes free when its lease in leaf_worker expires."));
	return free_ids[choose_among(count)];
}

/* A lease counts from the node's clock, but only if that is nearly right. */
static int64
lease_end_ms(const LeaseRequest *ask, int64 now_ms)
{
	if (ask->needed_ms > now_ms + Max(leaf_max_clock_rollback, MIN_CLOCK_ALLOWANCE_MS))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot lease a worker ID for a time that is %.0f s ahead", (double) (ask->needed_ms - now_ms) / 1000),
				errhint("Synchronize the clocks of the node and the allocator."));
	return Max(now_ms, ask->needed_ms) + Min(Max(ask->duration_ms, 0), leaf_worker_lease * 1000);
}

static bool
worker_begin(Table *table, LOCKMODE mode, Blocker *blocker)
{
	if (!table_begin(table, extension_relid("leaf_worker", false), mode, blocker))
		return false;
	check_table_shape(table->relation, leaf_worker_columns);
	return true;
}

static int64
row_get_ms(TupleTableSlot *row, AttrNumber column)
{
	return ms_from_timestamp(DatumGetTimestampTz(row_get(row, column)));
}

/* Grant or renew a lease; false, with the blocker, if the table is locked. */
bool
grant_lease(const char *node, const LeaseRequest *ask, Lease *lease, Blocker *blocker)
{
	Table		table;
	WorkerSlot *slot;
	TupleTableSlot *draft;
	int64		now_ms;
	bool		has_row;

	/* This lock excludes row locks and uncommitted rows: nothing can wait. */
	if (!worker_begin(&table, ExclusiveLock, blocker))
		return false;
	trigger_restore(table.relation, MERGE_TRIGGER, NULL);

	now_ms = wall_clock_ms();
	slot = read_slots(&table, ask->token, now_ms);
	lease->worker_id = choose_id(slot, ask);
	lease->from_ms = now_ms;
	lease->until_ms = lease_end_ms(ask, now_ms);

	slot += lease->worker_id;
	has_row = ItemPointerIsValid(&slot->row) &&
		table_tuple_fetch_row_version(table.relation, &slot->row, table.snapshot, table.row);
	if (slot->state == LEASE_OURS)
	{
		lease->from_ms = row_get_ms(table.row, Anum_leaf_worker_leased_from);
		lease->until_ms = Max(lease->until_ms, row_get_ms(table.row, Anum_leaf_worker_leased_until));
	}

	draft = table_draft_row(&table, has_row);
	row_set(draft, Anum_leaf_worker_worker_id, Int32GetDatum(lease->worker_id));
	row_set(draft, Anum_leaf_worker_node, CStringGetTextDatum(node));
	row_set(draft, Anum_leaf_worker_leased_until, TimestampTzGetDatum(timestamp_from_ms(lease->until_ms)));
	row_set(draft, Anum_leaf_worker_leased_from, TimestampTzGetDatum(timestamp_from_ms(lease->from_ms)));
	row_set(draft, Anum_leaf_worker_token, Int64GetDatum(ask->token));
	table_store_row(&table, draft, has_row);
	table_end(&table, NoLock);
	return true;
}

/* How many of the IDs from 1 to highest_id cannot be leased now; 0 if the table is locked. */
int
leases_count_taken(int32 highest_id)
{
	const WorkerSlot *slots;
	Blocker		blocker;
	Table		table;
	int			count = 0;

	if (!worker_begin(&table, AccessShareLock, &blocker))
		return 0;
	slots = read_slots(&table, 0, wall_clock_ms());
	table_end(&table, AccessShareLock);

	for (int32 id = 1; id <= Min(highest_id, MAX_LEASED_ID); id++)
		count += slots[id].state != LEASE_FREE;
	return count;
}

static void
check_lease_has_ended(TupleTableSlot *row)
{
	TimestampTz until = DatumGetTimestampTz(row_get(row, Anum_leaf_worker_leased_until));

	if (!TIMESTAMP_NOT_FINITE(until) && until > GetCurrentTimestamp())
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot end the running lease of worker ID %d",
					   DatumGetInt32(row_get(row, Anum_leaf_worker_worker_id))),
				errdetail("Its holder may use it until %s.", timestamptz_to_str(until)),
				errhint("Stop the node and let the lease expire."));
}

static void
check_all_leases_have_ended(void)
{
	Table		table;
	TableScanDesc scan;

	worker_begin(&table, AccessShareLock, NULL);
	scan = table_beginscan_strat(table.relation, table.snapshot, 0, NULL, true, true);
	while (table_scan_getnextslot(scan, ForwardScanDirection, table.row))
		check_lease_has_ended(table.row);
	table_endscan(scan);
	table_end(&table, NoLock);
}

/* Fires before a lease is changed or deleted, and before truncation. */
Datum
leaf_worker_edited(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "leaf_worker_edited must be called as a trigger");
	check_table_shape(trigger->tg_relation, leaf_worker_columns);

	if (TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
		check_lease_has_ended(trigger->tg_trigslot);
	else
		check_all_leases_have_ended();
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple : trigger->tg_trigtuple);
}
