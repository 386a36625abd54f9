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
#include "utils/lsyscache.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "snowflake/private.h"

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
	request->lease = (LeaseRequest) {
		.highest_id = highest_id,
		.node_id = leaf_worker_id,
		.needed_ms = ms,
		.tolerance_ms = Max(leaf_max_clock_rollback, HORIZON_LEAD_MS),
	};
}

static bool
fetch_from(uint64 allocator_id, TimeBounds *bounds)
{
	uint64		grantor = allocator_identity(allocator_id);
	bool		found;

	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	*bounds = leaf_database->lease;
	found = leaf_database->lease_grantor == grantor;
	LWLockRelease(&leaf_database->lock);
	return found;
}

/* Copy the lease; false if this connection's allocator has granted none. */
bool
lease_fetch(TimeBounds *bounds)
{
	return fetch_from(cluster_source()->allocator_id, bounds);
}

static bool
covers(const TimeBounds *bounds, int64 ms, int32 highest_id)
{
	return ms < bounds->until_ms && bounds->worker_id <= highest_id;
}

/* Ask for renewal, unless another backend has just done so. */
static void
renew_in_background(TimeBounds *bounds, int64 ms)
{
	int64		retry_ms = Max((bounds->until_ms - ms) / 8, MIN_RETRY_MS);
	Request		request;
	bool		first;

	bounds->renew_ms = Min(ms + retry_ms, bounds->until_ms);

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	first = leaf_database->lease.until_ms == bounds->until_ms && leaf_database->lease.renew_ms <= ms;
	if (first)
		leaf_database->lease.renew_ms = bounds->renew_ms;
	LWLockRelease(&leaf_database->lock);

	if (first)
	{
		prepare_request(&request, ms, MAX_LEASED_ID);
		request_in_background(&request, bounds->until_ms);
		if (worker_get_state() == WORKER_WITHOUT_SLOT)
			lease_note_error(NO_SLOT_MESSAGE);
	}
}

/* Bounds that cover "ms", unless they begin later; empty if the database has left. */
TimeBounds
lease_bounds(int64 ms, int32 highest_id)
{
	TimeBounds	bounds;
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	while (!lease_fetch(&bounds) || !covers(&bounds, ms, highest_id))
	{
		if (state.expired)
			lease_note_error(state.cause);
		request_check_timeout(&state);
		if (!cluster_worker_id_is_leased())
			return (TimeBounds) {0};
		prepare_request(&state.request, ms, highest_id);

		/* If the clock has come back meanwhile, "ms" will never be covered. */
		if (request_attempt(&state))
			ms = Min(ms, wall_clock_ms() + state.request.lease.tolerance_ms);
	}

	if (ms >= bounds.renew_ms)
		renew_in_background(&bounds, ms);
	return bounds;
}

/* Give up a lease that began while the clock was wrongly ahead. */
void
lease_reset(void)
{
	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (leaf_database->lease.from_ms > wall_clock_ms() + HORIZON_LEAD_MS)
	{
		leaf_database->lease_grantor = 0;
		leaf_database->lease_token = 0;
	}
	LWLockRelease(&leaf_database->lock);
}

/* Has an earlier request made this one needless? */
bool
lease_suffices(const Request *request)
{
	TimeBounds	bounds;
	bool		found = fetch_from(request->source.allocator_id, &bounds);

	if (request->in_background)
		return !found || (uint64) bounds.until_ms != request->expected_version;
	return found && covers(&bounds, request->lease.needed_ms, request->lease.highest_id);
}

/*
 * Add what the worker knows to a backend's request.  The node picks the token,
 * so that asking again after a lost reply finds the same lease instead of
 * using up another ID.
 */
LeaseRequest
lease_complete_request(const Request *request)
{
	LeaseRequest ask = request->lease;

	if (!pg_strong_random(&ask.token, sizeof(ask.token)))
		elog(ERROR, "could not generate a random lease token");

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (leaf_database->lease_token == 0)
		leaf_database->lease_token = ask.token;
	ask.token = leaf_database->lease_token;
	LWLockRelease(&leaf_database->lock);

	ask.needed_ms = Min(ask.needed_ms, wall_clock_ms() + ask.tolerance_ms);
	ask.duration_ms = leaf_worker_lease * 1000;
	return ask;
}

/* Put a durable lease to use.  Backends' copies of the old one stay valid. */
void
lease_install(const Request *request, const Lease *lease)
{
	TimeBounds *bounds = &leaf_database->lease;
	uint64		grantor = allocator_identity(request->source.allocator_id);
	int64		now_ms = Max(wall_clock_ms(), request->lease.needed_ms);

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	if (bounds->from_ms != lease->from_ms)
		bounds_start_at(bounds, lease->from_ms);
	bounds->worker_id = lease->worker_id;
	bounds->until_ms = lease->until_ms;
	bounds->renew_ms = Min(now_ms + (lease->until_ms - now_ms) / 3, lease->until_ms);
	leaf_database->lease_grantor = grantor;
	LWLockRelease(&leaf_database->lock);
}

/* Record why the latest attempt failed; NULL if it did not. */
void
lease_note_error(const char *message)
{
	char	   *field = leaf_database->lease_error;
	const char *text = message ? message : "";

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	strlcpy(field, text, pg_mbcliplen(text, (int) strlen(text), sizeof(leaf_database->lease_error) - 1) + 1);
	LWLockRelease(&leaf_database->lock);
}

char *
lease_last_error(void)
{
	char	   *message;

	shmem_attach();
	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	message = leaf_database->lease_error[0] != '\0' ? pstrdup(leaf_database->lease_error) : NULL;
	LWLockRelease(&leaf_database->lock);
	return message;
}
