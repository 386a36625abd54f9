/*-------------------------------------------------------------------------
 *
 * source.c
 *	  Where this connection's IDs come from.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "cluster/private.h"
#include "runtime/compat.h"

/* A Citus worker has but one allocator, at whatever address. */
#define COORDINATOR_ID 2

bool		cluster_on_standby = true;

/* Citus copies the settings of databases and roles, and so would give all its nodes one stripe. */
static bool
offset_is_own(int elevel)
{
	if (citus_place() != CITUS_WORKER || compat_find_setting("leaf.id_offset")->source <= PGC_S_ARGV)
		return true;

	ereport(elevel,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("a Citus worker must have leaf.id_offset from its configuration file"),
			errdetail("Citus gives all its nodes the same settings for databases and roles."),
			errhint("Citus needs no stripes. Reset leaf.id_increment on every node, and call leaf_sync() on the coordinator."));
	return false;
}

/* Is it certain how this node shares IDs with others? */
static bool
sharing_is_valid(int elevel)
{
	if (!guc_check_not_rejected(GUC_ALLOCATOR, elevel) || !guc_check_not_rejected(GUC_INCREMENT, elevel))
		return false;
	if (leaf_id_increment == 1)
		return true;
	if (leaf_allocator[0] == '\0')
		return offset_is_own(elevel);

	ereport(elevel,
			errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot use an allocator when leaf.id_increment is greater than 1"),
			errhint("Reset the one that the other servers do not use. With the wrong one, this server repeats their IDs."));
	return false;
}

int
cluster_increment(void)
{
	guc_check_not_rejected(GUC_INCREMENT, ERROR);
	return leaf_id_increment;
}

/* The connection string of the allocator, which there must be */
const char *
cluster_allocator(void)
{
	return leaf_allocator[0] != '\0' ? leaf_allocator : citus_coordinator_conninfo();
}

static uint64
current_allocator_id(void)
{
	if (!cluster_has_allocator())
		return 0;
	if (leaf_allocator[0] == '\0')
		return COORDINATOR_ID;
	return hash_bytes_extended((const unsigned char *) leaf_allocator,
							   (int) strlen(leaf_allocator), 0) | 1;
}

static Stripe
current_stripe(void)
{
	if (leaf_id_increment == 1)
		return (Stripe) {.increment = 1, .offset = 0};

	guc_check_not_rejected(GUC_OFFSET, ERROR);
	if (leaf_id_offset == NO_OFFSET)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("leaf.id_offset must be set when leaf.id_increment is greater than 1"),
				errhint("Give each node its own offset, from 0 to %d.", leaf_id_increment - 1));
	return (Stripe) {.increment = leaf_id_increment, .offset = leaf_id_offset % leaf_id_increment};
}

/* A source as one number, with this standing for its allocator. */
uint64
source_digest(const Source *source, uint64 allocator)
{
	return hash_bytes_extended((const unsigned char *) &source->stripe, sizeof(Stripe), allocator + source->on_standby);
}

/* This connection's source of segments; an error if that is in doubt. */
const Source *
cluster_source(void)
{
	static Source source;
	static uint64 source_version;

	cluster_notice_promotion();
	for (;;)
	{
		uint64		version;

		source.mark_changes = mark_notice_changes();
		if (likely(source_version == cache_version))
			return &source;

		version = cache_version;
		sharing_is_valid(ERROR);
		source.stripe = current_stripe();
		source.allocator_id = current_allocator_id();
		source.is_citus_worker = source.allocator_id == COORDINATOR_ID;
		source.on_standby = cluster_on_standby;
		source.id = source_digest(&source, source.allocator_id);
		source_version = version;
	}
}

/*
 * A standby's leaf.worker_id is a copy of its primary's, and so of no use.  Citus
 * likewise copies a database's settings to its workers.
 */
bool
cluster_worker_id_is_leased(void)
{
	cluster_notice_promotion();
	return cluster_has_allocator() &&
		(leaf_worker_id == NO_WORKER_ID || cluster_on_standby || citus_place() == CITUS_WORKER);
}

/* Do the settings say which worker ID to use?  If not, report at elevel. */
bool
cluster_worker_id_is_usable(int elevel)
{
	mark_notice_changes();
	if (!sharing_is_valid(elevel) || !guc_check_not_rejected(GUC_WORKER_ID, elevel))
		return false;
	if (leaf_id_increment == 1 || leaf_worker_id != NO_WORKER_ID)
		return true;

	ereport(elevel,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("leaf.worker_id must be set when leaf.id_increment is greater than 1"),
			errhint("Give each node its own worker ID."));
	return false;
}
