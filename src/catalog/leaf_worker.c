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

#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/leaf_worker.h"
#include "runtime/clock.h"
#include "runtime/guc.h"

#define Anum_leaf_worker_worker_id		1
#define Anum_leaf_worker_node			2
#define Anum_leaf_worker_leased_until	3
#define Anum_leaf_worker_leased_from	4
#define Anum_leaf_worker_token			5

typedef enum LeaseState
{
	LEASE_FREE,
	LEASE_TAKEN,
	LEASE_OURS,					/* has the request's token, even if it has
								 * ended */
} LeaseState;

typedef struct WorkerSlot
{
	LeaseState	state;
	ItemPointerData row;		/* invalid if the ID has none */
} WorkerSlot;

static LeaseState
row_lease_state(TupleTableSlot *row, int64 token, int64 now_ms)
{
	TimestampTz until = DatumGetTimestampTz(row_get(row, Anum_leaf_worker_leased_until));

	if (!TIMESTAMP_NOT_FINITE(until) && !slot_attisnull(row, Anum_leaf_worker_token) &&
		DatumGetInt64(row_get(row, Anum_leaf_worker_token)) == token)
		return LEASE_OURS;
	return until > timestamp_from_ms(now_ms) ? LEASE_TAKEN : LEASE_FREE;
}

static WorkerSlot *
read_slots(Table *table, int64 token, int64 now_ms)
{
	WorkerSlot *slots = palloc0((MAX_LEASED_ID + 1) * sizeof(WorkerSlot));
	TableScanDesc scan = table_beginscan(table->relation, table->snapshot, 0, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, table->row))
	{
		int32		id = DatumGetInt32(row_get(table->row, Anum_leaf_worker_worker_id));

		if (id >= 1 && id <= MAX_LEASED_ID)
			slots[id] = (WorkerSlot) {row_lease_state(table->row, token, now_ms), table->row->tts_tid};
	}
	table_endscan(scan);
	return slots;
}

/* The node's own ID if it has one that will do, or else the lowest free. */
static int32
choose_id(const WorkerSlot *slots, const LeaseRequest *ask)
{
	int32		highest = Min(ask->highest_id, MAX_LEASED_ID);
	int32		lowest_free = 0;

	for (int32 id = 1; id <= highest; id++)
	{
		if (id == ask->node_id || id == ask->allocator_id)
			continue;
		if (slots[id].state == LEASE_OURS)
			return id;
		if (slots[id].state == LEASE_FREE && lowest_free == 0)
			lowest_free = id;
	}

	if (lowest_free == 0)
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("no worker ID from 1 to %d is free", highest),
				errhint("An ID comes free when its lease in leaf_worker expires."));
	return lowest_free;
}

static int64
row_get_ms(TupleTableSlot *row, AttrNumber column)
{
	return ms_from_timestamp(DatumGetTimestampTz(row_get(row, column)));
}

/* Reservation or renew a lease; false, with the blocker, if the table is locked. */
bool
grant_lease(const char *node, const LeaseRequest *ask, Lease *lease, Blocker *blocker)
{
	Table		table;
	WorkerSlot *slot;
	TupleTableSlot *draft;
	int64		now_ms;
	bool		has_row;

	/* This lock excludes row locks and uncommitted rows: nothing can wait. */
	if (!table_begin(&table, extension_relid("leaf_worker", false), ExclusiveLock, blocker))
		return false;

	now_ms = wall_clock_ms();
	slot = read_slots(&table, ask->token, now_ms);
	lease->worker_id = choose_id(slot, ask);
	lease->from_ms = now_ms;
	lease->until_ms = Max(now_ms, ask->needed_ms) + Min(ask->duration_ms, leaf_worker_lease * 1000);

	slot += lease->worker_id;
	has_row = ItemPointerIsValid(&slot->row) &&
		table_tuple_fetch_row_version(table.relation, &slot->row, table.snapshot, table.row);
	if (slot->state == LEASE_OURS)
	{
		lease->from_ms = row_get_ms(table.row, Anum_leaf_worker_leased_from);
		lease->until_ms = Max(lease->until_ms, row_get_ms(table.row, Anum_leaf_worker_leased_until));
	}

	draft = table_draft_row(&table, false);
	row_set(draft, Anum_leaf_worker_worker_id, Int32GetDatum(lease->worker_id));
	row_set(draft, Anum_leaf_worker_node, CStringGetTextDatum(node));
	row_set(draft, Anum_leaf_worker_leased_until, TimestampTzGetDatum(timestamp_from_ms(lease->until_ms)));
	row_set(draft, Anum_leaf_worker_leased_from, TimestampTzGetDatum(timestamp_from_ms(lease->from_ms)));
	row_set(draft, Anum_leaf_worker_token, Int64GetDatum(ask->token));
	table_store_row(&table, draft, has_row);
	table_end(&table, NoLock);
	return true;
}
