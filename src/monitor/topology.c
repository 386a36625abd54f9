/*-------------------------------------------------------------------------
 *
 * topology.c
 *	  Checks for set-ups in which servers that share IDs can repeat them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "replication/slot.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/lsyscache.h"

#include "cluster/cluster.h"
#include "monitor/private.h"
#include "runtime/compat.h"

/*
 * Does this WAL sender serve a server that could be promoted?  Backups and WAL
 * archivers replay nothing, and logical senders are connected to a database.
 */
static bool
serves_standby(WalSnd *sender, bool *is_synchronous)
{
	const PGPROC *process;
	pid_t		pid;
	bool		replays;

	SpinLockAcquire(&sender->mutex);
	pid = sender->pid;
	replays = sender->apply != InvalidXLogRecPtr;
	*is_synchronous = sender->sync_standby_priority > 0;
	SpinLockRelease(&sender->mutex);

	process = replays ? BackendPidGetProc(pid) : NULL;
	return process != NULL && !OidIsValid(process->databaseId);
}

/* A standby that is away may still be promoted, and lags most of all. */
static bool
has_unused_physical_slot(void)
{
	bool		found = false;

	LWLockAcquire(ReplicationSlotControlLock, LW_SHARED);
	for (int i = 0; i < max_replication_slots; i++)
	{
		const ReplicationSlot *slot = &ReplicationSlotCtl->replication_slots[i];

		found |= slot->in_use && SlotIsPhysical(slot) && !compat_slot_is_active(slot);
	}
	LWLockRelease(ReplicationSlotControlLock);
	return found;
}

/* pg_stat_replication would hide all this from the database's owner. */
static bool
has_only_asynchronous_standbys(void)
{
	bool		found = SyncRepStandbyNames[0] == '\0' && has_unused_physical_slot();

	for (int i = 0; i < max_wal_senders; i++)
	{
		bool		is_synchronous;

		if (!serves_standby(&WalSndCtl->walsnds[i], &is_synchronous))
			continue;
		if (is_synchronous)
			return false;
		found = true;
	}
	return found;
}

void
check_standbys(const Health *health)
{
	Problem		problem = {
		.check_name = "async_allocator",
		.subject = get_database_name(MyDatabaseId),
		.problem = "this database serves nodes, and none of its standbys is synchronous",
		.hint = "A failover can repeat IDs beyond leaf.failover_skip. Set synchronous_standby_names, or Patroni's synchronous_mode_strict.",
	};

	if (health->has_served && !health->is_node && !RecoveryInProgress() && has_only_asynchronous_standbys())
		health_report(health, &problem);
}

void
check_allocator_is_known(const Health *health)
{
	const Refusal *refusal = cluster_refusal();
	Problem		problem = {.check_name = "no_allocator", .is_critical = true, .subject = get_database_name(MyDatabaseId)};

	if (refusal == NULL)
		return;
	problem.problem = refusal->message;
	problem.hint = refusal->hint;
	health_report(health, &problem);
}
