/*-------------------------------------------------------------------------
 *
 * lease.c
 *	  A node's lease on a worker ID.
 *
 * The lease and its token live in shared memory alone.  A server that starts,
 * be it after a crash or as a clone of another, therefore takes a new one.
 *
 * Draws drive renewal: the first that finds a third of the lease gone asks for
 * it in the background, and later ones ask again if that has failed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <unistd.h>

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "postmaster/postmaster.h"

#include "request/client.h"
#include "snowflake/lease.h"

#define MIN_RETRY_MS 100

/* Who we are, for people who read leaf_worker. */
static char *
node_name(void)
{
	char		host[256] = "";

	(void) gethostname(host, sizeof(host) - 1);
	return psprintf("%s:%d/%s", host, PostPortNumber, get_database_name(MyDatabaseId));
}

static void
prepare_request(Request *request, int64 ms, int32 highest_id)
{
	request_prepare(request, REQUEST_LEASE, node_name());
	request->lease = (LeaseOrder) {
		.highest_id = highest_id,
		.node_id = leaf_worker_id,
		.needed_ms = ms,
		.tolerance_ms = Max(leaf_max_clock_rollback, PERMIT_LEAD_MS),
	};
}

static bool
fetch_from(uint64 allocator_id, Permit *permit)
{
	bool		found;

	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	*permit = leaf_database->lease;
	found = leaf_database->lease_allocator_id == allocator_id;
	LWLockRelease(&leaf_database->lock);
	return found;
}

/* Copy the lease; false if this connection's allocator has granted none. */
bool
lease_fetch(Permit *permit)
{
	return fetch_from(settings_source()->allocator_id, permit);
}

static bool
covers(const Permit *permit, int64 ms, int32 highest_id)
{
	return ms < permit->until_ms && permit->worker_id <= highest_id;
}

/* Ask for renewal, unless another backend has just done so. */
static void
renew_in_background(Permit *permit, int64 ms)
{
	int64		retry_ms = Max((permit->until_ms - ms) / 8, MIN_RETRY_MS);
	Request		request;
	bool		first;

	permit->renew_ms = Min(ms + retry_ms, permit->until_ms);

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	first = leaf_database->lease.until_ms == permit->until_ms && leaf_database->lease.renew_ms <= ms;
	if (first)
		leaf_database->lease.renew_ms = permit->renew_ms;
	LWLockRelease(&leaf_database->lock);

	if (first)
	{
		prepare_request(&request, ms, MAX_LEASED_ID);
		request_in_background(&request, permit->until_ms);
	}
}

/* A permit that covers "ms", unless it begins later. */
Permit
lease_permit(int64 ms, int32 highest_id)
{
	Permit		permit;
	Errand		errand;

	errand_begin(&errand, leaf_refill_timeout);
	while (!lease_fetch(&permit) || !covers(&permit, ms, highest_id))
	{
		errand_check_expiry(&errand);
		prepare_request(&errand.request, ms, highest_id);

		/* If the clock has come back meanwhile, "ms" will never be covered. */
		if (errand_attempt(&errand))
			ms = Min(ms, wall_clock_ms() + errand.request.lease.tolerance_ms);
	}

	if (ms >= permit.renew_ms)
		renew_in_background(&permit, ms);
	return permit;
}

/* Give up a lease that began while the clock was wrongly ahead. */
void
lease_reset(void)
{
	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (leaf_database->lease.from_ms > wall_clock_ms() + PERMIT_LEAD_MS)
	{
		leaf_database->lease_allocator_id = 0;
		leaf_database->lease_token = 0;
	}
	LWLockRelease(&leaf_database->lock);
}

/* Has an earlier request made this one needless? */
bool
lease_suffices(const Request *request)
{
	Permit		permit;
	bool		found = fetch_from(request->source.allocator_id, &permit);

	if (request->in_background)
		return !found || (uint64) permit.until_ms != request->premise;
	return found && covers(&permit, request->lease.needed_ms, request->lease.highest_id);
}

/*
 * Add what the worker knows to a backend's order.  The node picks the token,
 * so that asking again after a lost reply finds the same lease instead of
 * using up another ID.
 */
LeaseOrder
lease_complete_order(const Request *request)
{
	LeaseOrder	order = request->lease;

	if (!pg_strong_random(&order.token, sizeof(order.token)))
		elog(ERROR, "could not generate a random lease token");

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (leaf_database->lease_token == 0)
		leaf_database->lease_token = order.token;
	order.token = leaf_database->lease_token;
	LWLockRelease(&leaf_database->lock);

	order.needed_ms = Min(order.needed_ms, wall_clock_ms() + order.tolerance_ms);
	order.duration_ms = leaf_worker_lease * 1000;
	return order;
}

/* Put a durable lease to use.  Backends' copies of the old one stay valid. */
void
lease_install(const Request *request, const Lease *lease)
{
	Permit	   *permit = &leaf_database->lease;
	int64		now_ms = Max(wall_clock_ms(), request->lease.needed_ms);

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (permit->from_ms != lease->from_ms)
		permit_start_at(permit, lease->from_ms);
	permit->worker_id = lease->worker_id;
	permit->until_ms = lease->until_ms;
	permit->renew_ms = Min(now_ms + (lease->until_ms - now_ms) / 3, lease->until_ms);
	leaf_database->lease_allocator_id = request->source.allocator_id;
	LWLockRelease(&leaf_database->lock);
}
