/*-------------------------------------------------------------------------
 *
 * lock_wait.c
 *	  Keeping the worker's waits for locks short.
 *
 * The worker serves all of a database's tags, so as a rule it takes only locks that
 * are free, and lets the asker wait for the rest.  There are two exceptions.  A
 * catalog, an index page or a constraint can make it wait unasked; and a row that
 * transactions pass from one to the next can be had only by queueing for it.
 *
 * lock_timeout is no use here, since it works through SIGINT, which the worker
 * ignores.  A timer of our own cancels the wait instead.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "request/request.h"
#include "runtime/runtime.h"
#include "worker/private.h"

#define TICK_MS 5

/* How long a wait may keep other requests waiting */
#define DELAY_MS 100

/* How often a contended row may do that; at other times it yields at once */
#define DELAY_INTERVAL_MS 1000

static TimeoutId timer;
static volatile sig_atomic_t waited_ms;
static volatile sig_atomic_t yield_after_ms;
static volatile sig_atomic_t give_up_after_ms;

static void
at_tick(void)
{
	if ((MyProc->wait_event_info & 0xFF000000) != PG_WAIT_LOCK)
		return;
	waited_ms += TICK_MS;
	if (waited_ms >= give_up_after_ms || (waited_ms >= yield_after_ms && queue_has_uncontended(leaf_database)))
		InterruptPending = QueryCancelPending = true;
}

void
lock_wait_init(void)
{
	timer = RegisterTimeout(USER_TIMEOUT, at_tick);
}

/* We stop before the deadlock detector would look, so it never picks a victim for us. */
void
lock_wait_begin(bool contended)
{
	static int64 may_delay_at;

	waited_ms = 0;
	yield_after_ms = give_up_after_ms = DELAY_MS;
	if (contended)
	{
		give_up_after_ms = Min(DeadlockTimeout, DELAY_INTERVAL_MS) / 2;
		if (steady_clock_ms() < may_delay_at)
			yield_after_ms = 0;
		else
			may_delay_at = steady_clock_ms() + DELAY_INTERVAL_MS;
	}
	enable_timeout_every(timer, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), TICK_MS), TICK_MS);
}

/* A cancel that is left over would end the wait for the standby. */
void
lock_wait_end(void)
{
	disable_timeout(timer, false);
	QueryCancelPending = false;
}
