/*-------------------------------------------------------------------------
 *
 * wait.c
 *	  Interruptible waits, under names that pg_stat_activity can show.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"

#include "runtime/compat.h"
#include "runtime/runtime.h"

#define WAKE_EVENTS (WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH)

static uint32
wait_event_info(LeafWaitEvent event)
{
	static const char *const names[] = {
		[LEAF_WAIT_REFILL] = "LeafRefill",
		[LEAF_WAIT_CLOCK] = "LeafClock",
		[LEAF_WAIT_IDLE] = "LeafWorkerIdle",
		[LEAF_WAIT_ALLOCATOR] = "LeafAllocator",
	};
	static uint32 registered[lengthof(names)];

	if (registered[event] == 0)
		registered[event] = compat_wait_event(names[event]);
	return registered[event];
}

/* Sleep until the latch is set, or for timeout_ms. */
void
sleep_on_latch(int64 timeout_ms, LeafWaitEvent event)
{
	(void) WaitLatch(MyLatch, WAKE_EVENTS, Max(timeout_ms, 0), wait_event_info(event));
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

/* Sleep until the socket is ready; false at a deadline on the steady clock. */
bool
sleep_on_socket(pgsocket sock, int events, int64 deadline)
{
	int64		remaining;

	while ((remaining = deadline - steady_clock_ms()) > 0)
	{
		int			occurred = WaitLatchOrSocket(MyLatch, WAKE_EVENTS | events, sock,
												 Min(remaining, PG_INT32_MAX),
												 wait_event_info(LEAF_WAIT_ALLOCATOR));

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (occurred & events)
			return true;
	}
	return false;
}

/* A latch's timeout is too coarse for this. */
void
sleep_until_next_millisecond(void)
{
	struct timespec now;

	pgstat_report_wait_start(wait_event_info(LEAF_WAIT_CLOCK));
	clock_gettime(CLOCK_REALTIME, &now);
	pg_usleep(1000 - now.tv_nsec / 1000 % 1000);
	pgstat_report_wait_end();
	CHECK_FOR_INTERRUPTS();
}
