/*-------------------------------------------------------------------------
 *
 * timeline.c
 *	  Skipping the IDs that a lost history may have handed out.
 *
 * A promotion or a point-in-time recovery starts a new timeline, and the old one
 * may have gone on without us.  So each tag must skip ahead, once.
 *
 * leaf_alloc has no column to say that a tag has done so, but a row's xmin will
 * serve.  Whoever first touches a tag on the new timeline notes in leaf_fork the
 * oldest transaction that could do likewise.  From then on every write of an
 * older row adds the distance.  When the worker has seen to all the rows that
 * nobody else has, leaf_timeline records the timeline as settled.
 *
 * In doubt a tag skips again, as it does if its row is frozen before then.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "replication/syncrep.h"
#include "storage/proc.h"
#include "utils/syscache.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* What leaf.failover_skip = -1 means, unless a synchronous standby makes it needless */
#define DEFAULT_SKIP 16

/* The most that a tag skips, as a fraction of its narrowest column's range */
#define USUAL_LIMIT 100
#define LONE_DEFAULT_LIMIT 1000

/* The leaf_timeline that is known to be settled; timelines change no more. */
static Oid	settled_sequence;

/*
 * Both sequences hold 32 bits under a stamp.  pg_upgrade copies them to a
 * cluster with another system identifier, where they mean nothing.
 */
static int64
make_stamp(TimeLineID timeline)
{
	uint64		cluster = GetSystemIdentifier();

	return (int64) (hash_bytes_extended((const unsigned char *) &cluster, sizeof(cluster), timeline) >> 33 << 32);
}

static bool
read_stamped(Oid sequence, int64 stamp, uint32 *value)
{
	int64		stored = sequence_read_own(sequence);

	if (stored >> 32 != stamp >> 32)
		return false;
	*value = (uint32) stored;
	return true;
}

static int64
timelines_passed(void)
{
	TimeLineID	settled = 1;

	read_stamped(extension_relid("leaf_timeline", false), make_stamp(0), &settled);
	return Max((int64) GetWALInsertionTimeLine() - settled, 0);
}

static int64
segments_to_skip(void)
{
	if (leaf_failover_skip >= 0)
		return leaf_failover_skip;
	return SyncRepStandbyNames[0] == '\0' || database_has_served() ? DEFAULT_SKIP : 0;
}

/* Record that no tag has anything left to skip. */
void
timeline_settle(void)
{
	sequence_write_own(extension_relid("leaf_timeline", false), make_stamp(0) | GetWALInsertionTimeLine());
}

bool
timeline_is_settled(void)
{
	Oid			sequence = extension_relid("leaf_timeline", true);

	if (!OidIsValid(sequence) || sequence == settled_sequence || RecoveryInProgress())
		return true;

	if (timelines_passed() > 0)
	{
		if (segments_to_skip() > 0)
			return false;
		timeline_settle();
	}
	settled_sequence = sequence;
	return true;
}

/* Prepared transactions have no process, and may be of the old timeline. */
static TransactionId
oldest_live_xid(void)
{
	TransactionId oldest = ReadNextTransactionId();

	LWLockAcquire(ProcArrayLock, LW_SHARED);
	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		const volatile PGPROC *proc = &ProcGlobal->allProcs[i];
		TransactionId xid = proc->xid;

		if (proc->pid != 0 && TransactionIdIsNormal(xid) && TransactionIdPrecedes(xid, oldest))
			oldest = xid;
	}
	LWLockRelease(ProcArrayLock);
	return oldest;
}

static TransactionId
first_xid_after_fork(void)
{
	Oid			sequence = extension_relid("leaf_fork", false);
	int64		stamp = make_stamp(GetWALInsertionTimeLine());
	TransactionId xid;

	sequence_lock(sequence, true);
	if (!read_stamped(sequence, stamp, &xid))
	{
		xid = oldest_live_xid();
		sequence_write_own(sequence, stamp | xid);
	}
	sequence_unlock(sequence);
	return xid;
}

/* Call before inserting a tag, or it would look older than the fork. */
void
timeline_note_fork(void)
{
	if (!timeline_is_settled())
		first_xid_after_fork();
}

/* The second test is for a catalog row so old that its xmin has wrapped around. */
static bool
is_before_change(TransactionId xmin, TransactionId changed_by)
{
	return TransactionIdPrecedesOrEquals(xmin, changed_by) && TransactionIdPrecedes(changed_by, ReadNextTransactionId());
}

/* A rewrite of the table, or an edit with our trigger disabled, renews xmin without the skip. */
static bool
may_have_bypassed_skip(TransactionId xmin)
{
	Oid			relid = extension_relid("leaf_alloc", false);
	HeapTuple	class = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	TransactionId altered_by;

	if (!HeapTupleIsValid(class))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	altered_by = HeapTupleHeaderGetRawXmin(class->t_data);
	ReleaseSysCache(class);

	return !TransactionIdIsCurrentTransactionId(xmin) &&
		(is_before_change(xmin, altered_by) || is_before_change(xmin, trigger_version(relid, "leaf_edit") >> 32));
}

/* Call before updating a tag's row, with its xmin. */
bool
timeline_row_must_skip(TransactionId xmin)
{
	return !timeline_is_settled() &&
		(TransactionIdPrecedes(xmin, first_xid_after_fork()) || may_have_bypassed_skip(xmin));
}

/* The step of a tag that a scoped draw can reach, or else 0. */
static int32
step_as_scope(const char *tag)
{
	bool		has_parent = false;
	int32		step = 0;
	Table		table;

	alloc_begin(&table, AccessShareLock, NULL);
	for (const char *colon = strchr(tag, ':'); colon != NULL && !has_parent; colon = strchr(colon + 1, ':'))
		has_parent = lookup_tag(&table, pnstrdup(tag, colon - tag));
	if (has_parent && lookup_tag(&table, tag))
		step = alloc_read_row(table.row).step;
	table_end(&table, AccessShareLock);
	return step;
}

/*
 * The max_id that such a row must get.  Where nobody has asked for the skip and
 * no other server depends on it, it is kept small, most of all for scopes, whose
 * IDs people read.
 */
int64
timeline_skipped_max_id(const char *tag, int64 max_id, int32 segment_size, int64 capacity)
{
	bool		is_lone_default = leaf_failover_skip < 0 && !database_has_served() && cluster_increment() == 1;
	int64		limit = capacity / (is_lone_default ? LONE_DEFAULT_LIMIT : USUAL_LIMIT);
	int32		step = is_lone_default ? step_as_scope(tag) : 0;
	int64		distance;

	if (step > 0)
		segment_size = step;
	if (pg_mul_s64_overflow(segments_to_skip() * segment_size, cluster_increment() * timelines_passed(), &distance) ||
		distance > limit)
		distance = limit;
	return max_id + Min(distance, PG_INT64_MAX - max_id);
}
