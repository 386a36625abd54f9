/*-------------------------------------------------------------------------
 *
 * counter.c
 *	  Reading and raising a counter in the caller's transaction.
 *
 * A draw updates a row of leaf_counter in the caller's transaction, and that is
 * all that makes it gapless.
 *
 * Further draws in that transaction take a shortcut, so that they cost no more than
 * the first, and one more update before the commit publishes the result.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "cluster/cluster.h"
#include "number/private.h"
#include "store/store.h"

/* A counter that this transaction has drawn from more than once */
typedef struct BusyCounter
{
	CounterKey	key;
	List	   *versions;		/* where its row has been seen, latest last */
	bool		needs_update;
	char		status;
} BusyCounter;

#define SH_PREFIX busy_counters
#define SH_ELEMENT_TYPE BusyCounter
#define SH_KEY_TYPE CounterKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) counter_key_hash(key)
#define SH_EQUAL(table, a, b) counter_keys_equal(a, b)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Both last as long as the top transaction, whatever its savepoints undo. */
static busy_counters_hash *busy_counters;
static bool has_drawn;

/* A rollback takes the latest versions away, and an earlier one then leads on. */
static bool
find_busy_row(Table *table, BusyCounter *busy)
{
	while (busy->versions != NIL && !counter_row_follow(table, busy->key, *(ItemPointer) llast(busy->versions)))
		busy->versions = list_delete_last(busy->versions);
	return busy->versions != NIL;
}

/* Follow the shortcuts that have survived with an update that others can see. */
static void
publish_shortcuts(void)
{
	Oid			relid = extension_relid("leaf_counter", true);
	busy_counters_iterator iterator;
	BusyCounter *busy;
	Table		table;

	if (!OidIsValid(relid))
		return;

	counter_table_begin(&table, relid);
	busy_counters_start_iterate(busy_counters, &iterator);
	while ((busy = busy_counters_iterate(busy_counters, &iterator)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (busy->needs_update && (find_busy_row(&table, busy) || counter_row_find_own(&table, busy->key)))
			counter_row_update(&table, counter_row_number(&table));
	}
	table_end(&table, NoLock);
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (!has_drawn)
		return;

	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
	{
		if (busy_counters != NULL)
			publish_shortcuts();

		/* The transaction may have lowered the setting again. */
		require_durable_commit();
	}
	else
	{
		busy_counters = NULL;
		has_drawn = false;
	}
}

static void
note_draw(void)
{
	static bool callback_registered;

	if (!callback_registered)
		RegisterXactCallback(end_transaction, NULL);
	callback_registered = true;
	has_drawn = true;
	require_durable_commit();
}

static BusyCounter *
find_busy_counter(CounterKey key)
{
	return busy_counters != NULL ? busy_counters_lookup(busy_counters, key) : NULL;
}

static BusyCounter *
add_busy_counter(CounterKey key)
{
	MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);
	CounterKey	copy = counter_key_copy(key);
	BusyCounter *busy;
	bool		found;

	MemoryContextSwitchTo(caller_context);
	if (busy_counters == NULL)
		busy_counters = busy_counters_create(TopTransactionContext, 8, NULL);
	busy = busy_counters_insert(busy_counters, copy, &found);
	busy->versions = NIL;
	busy->needs_update = false;
	return busy;
}

static void
note_version(BusyCounter *busy, ItemPointer version)
{
	MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);

	if (busy->versions == NIL || !ItemPointerEquals(llast(busy->versions), version))
		busy->versions = lappend(busy->versions, memcpy(palloc(sizeof(ItemPointerData)), version, sizeof(ItemPointerData)));
	MemoryContextSwitchTo(caller_context);
}

/* Write to the row at hand. */
static void
set_number(Table *table, CounterKey key, int64 number)
{
	if (counter_row_is_own(table))
	{
		BusyCounter *busy = find_busy_counter(key);

		if (busy == NULL)
			busy = add_busy_counter(key);
		note_version(busy, &table->row->tts_tid);
		if (counter_own_set(table, number))
		{
			busy->needs_update = true;
			return;
		}
	}
	counter_row_update(table, number);
}

static void
counter_begin(Table *table, CounterKey key)
{
	PreventCommandIfReadOnly("leaf_next_number()");
	cluster_check_counting(key.tag);
	counter_table_begin(table, extension_relid("leaf_counter", false));
	note_draw();
}

/* Lock a counter's row, or else insert it with this number and return false. */
static bool
lock_or_insert(Table *table, CounterKey key, int64 number)
{
	BusyCounter *busy = find_busy_counter(key);

	return (busy != NULL && find_busy_row(table, busy)) || counter_row_lock_or_insert(table, key, number);
}

int64
counter_successor(CounterKey key, int64 number)
{
	if (number == PG_INT64_MAX)
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("counter of tag \"%s\" and scope \"%s\" is exhausted",
					   text_to_cstring(key.tag), text_to_cstring(key.scope)));
	return number + 1;
}

/* Returns its last number, which is 0 for a new one. */
int64
counter_open(OpenCounter *counter, CounterKey key)
{
	counter->key = key;
	counter_begin(&counter->table, key);
	counter->has_row = lock_or_insert(&counter->table, key, 0);
	return counter->has_row ? counter_row_number(&counter->table) : 0;
}

/* This transaction may have changed the row meanwhile, in place or otherwise. */
void
counter_raise(OpenCounter *counter, int64 number)
{
	Table	   *table = &counter->table;
	ItemPointerData version = table->row->tts_tid;

	if (!counter->has_row || !table_tuple_fetch_row_version(table->relation, &version, SnapshotSelf, table->row))
	{
		table_refresh_snapshot(table);
		if (!lock_or_insert(table, counter->key, number))
			return;
	}
	if (counter_row_number(table) < number)
		set_number(table, counter->key, number);
}

void
counter_close(OpenCounter *counter)
{
	table_end(&counter->table, NoLock);
}

/* Draw the next number that is above the given one. */
int64
counter_advance(CounterKey key, int64 above)
{
	int64		number = counter_successor(key, Max(above, 0));
	Table		table;

	counter_begin(&table, key);
	if (lock_or_insert(&table, key, number))
	{
		number = counter_successor(key, Max(above, counter_row_number(&table)));
		set_number(&table, key, number);
	}
	table_end(&table, NoLock);
	return number;
}
