/*-------------------------------------------------------------------------
 *
 * counter.c
 *	  Gapless numbers: leaf_next_number().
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

#include "access/xact.h"
#include "common/int.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "acl/acl.h"
#include "number/number.h"
#include "store/store.h"

#define MAX_SCOPE_CHARS 128

PG_FUNCTION_INFO_V1(leaf_next_number);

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
add_busy_counter(CounterKey key)
{
	MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);
	CounterKey	copy = {DatumGetTextPCopy(PointerGetDatum(key.tag)), DatumGetTextPCopy(PointerGetDatum(key.scope))};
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

/* Advance the row at hand.  "busy" is NULL if the counter is not yet listed. */
static int64
advance(Table *table, CounterKey key, BusyCounter *busy)
{
	int64		number;

	if (pg_add_s64_overflow(counter_row_number(table), 1, &number))
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("counter of tag \"%s\" and scope \"%s\" is exhausted",
					   text_to_cstring(key.tag), text_to_cstring(key.scope)));

	if (counter_row_is_own(table))
	{
		if (busy == NULL)
			busy = add_busy_counter(key);
		note_version(busy, &table->row->tts_tid);
		if (counter_own_set(table, number))
		{
			busy->needs_update = true;
			return number;
		}
	}
	counter_row_update(table, number);
	return number;
}

static text *
checked_scope(const ScopeText *scope)
{
	if (scope == NULL)
		return cstring_to_text("");
	if (pg_mbstrlen_with_len(scope->data, scope->length) > MAX_SCOPE_CHARS)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("scope must be at most %d characters long", MAX_SCOPE_CHARS));
	return cstring_to_text_with_len(scope->data, scope->length);
}

int64
counter_next(const char *tag, const ScopeText *scope)
{
	CounterKey	key = {cstring_to_text(tag), checked_scope(scope)};
	int64		number = 1;
	BusyCounter *busy;
	Table		table;

	PreventCommandIfReadOnly("leaf_next_number()");
	counter_table_begin(&table, extension_relid("leaf_counter", false));
	note_draw();

	busy = busy_counters != NULL ? busy_counters_lookup(busy_counters, key) : NULL;
	if ((busy != NULL && find_busy_row(&table, busy)) || counter_row_lock_or_insert(&table, key, number))
		number = advance(&table, key, busy);

	table_end(&table, NoLock);
	return number;
}

/* All overloads */
Datum
leaf_next_number(PG_FUNCTION_ARGS)
{
	const char *tag = text_to_cstring(tag_of_call(fcinfo));
	bool		has_scope = PG_NARGS() > 1;
	ScopeText	scope;

	tag_name_check(tag);
	if (has_scope)
		scope_to_text(scope_type_of_call(fcinfo->flinfo), scope_of_call(fcinfo), &scope);

	tag_acl_check(tag, true);
	PG_RETURN_INT64(counter_next(tag, has_scope ? &scope : NULL));
}
