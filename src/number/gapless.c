/*-------------------------------------------------------------------------
 *
 * gapless.c
 *	  Gapless numbers, for leaf_next_number() and for the trigger.
 *
 * A trigger numbers a row before ON CONFLICT, or a later trigger, decides whether
 * it is stored.  So the trigger only locks the counter and holds the number.  When
 * the statement comes to its next row or to its end, the counter is raised if a row
 * got the number.  Draws that come in between go on above the numbers held.
 *
 * Raising the counter at once and lowering it again would not do: a subscriber
 * keeps the greater of two values, and would have the gap.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "lib/ilist.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "acl/acl.h"
#include "number/private.h"

PG_FUNCTION_INFO_V1(leaf_next_number);

typedef struct HeldNumber
{
	dlist_node	node;
	MemoryContext memory;		/* holds all of this; a rollback frees it */
	MemoryContextCallback on_free;
	MemoryContext statement;	/* the memory of its executor */

	OpenCounter counter;
	int64		number;

	/* Where its row would be */
	NumberIndex index;
	AttrNumber	attnum;
	Datum		scope[INDEX_MAX_KEYS];

	bool		may_be_altered; /* by a later trigger */
	int64		rows_before;	/* if so, rows_added() when it was given */
} HeldNumber;

/* At most one for each numbered column of each statement that is under way */
static dlist_head held_numbers = DLIST_STATIC_INIT(held_numbers);

static int64
highest_held(CounterKey key)
{
	int64		highest = PG_INT64_MIN;
	dlist_iter	iterator;

	dlist_foreach(iterator, &held_numbers)
	{
		const HeldNumber *held = dlist_container(HeldNumber, node, iterator.cur);

		if (counter_keys_equal(held->counter.key, key))
			highest = Max(highest, held->number);
	}
	return highest;
}

/* By this transaction.  An insert that ON CONFLICT withdraws counts as deleted. */
static int64
rows_added(Oid relid)
{
	return DatumGetInt64(DirectFunctionCall1(pg_stat_get_xact_tuples_inserted, ObjectIdGetDatum(relid))) -
		DatumGetInt64(DirectFunctionCall1(pg_stat_get_xact_tuples_deleted, ObjectIdGetDatum(relid)));
}

/*
 * A later trigger may have stored the row under another number or scope, and would
 * make the same of this number again.  Then any new row has to count.
 */
static bool
is_used(const HeldNumber *held)
{
	return (held->may_be_altered && rows_added(held->index.table) > held->rows_before) ||
		number_was_written(&held->index, held->scope, held->number);
}

static void
settle(HeldNumber *held)
{
	MemoryContext caller_context = MemoryContextSwitchTo(held->memory);

	if (is_used(held))
		counter_raise(&held->counter, held->number);
	counter_close(&held->counter);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(held->memory);
}

/* Settle all that a statement holds, except for other columns of the row at hand. */
static void
settle_statement(MemoryContext statement, Oid relid, AttrNumber attnum)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &held_numbers)
	{
		HeldNumber *held = dlist_container(HeldNumber, node, iterator.cur);

		if (held->statement == statement && (held->index.table != relid || held->attnum == attnum))
			settle(held);
	}
}

/*
 * Freeing its executor's memory is all that a row trigger can learn of the end of
 * a statement.  Errors are safe here: the server has unlisted the callback and not
 * yet the context, and the statement can still fail.  We hold the locks already.
 * The memory of a statement that has failed is freed during the abort.
 */
static void
at_executor_end(void *statement)
{
	if (IsTransactionState())
		settle_statement(statement, InvalidOid, InvalidAttrNumber);
}

/* Were an executor never ended, its last number would come again. */
static void
check_all_settled(XactEvent event, void *arg)
{
	if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) && !dlist_is_empty(&held_numbers))
		elog(ERROR, "a statement that drew a gapless number has not ended");
}

/* A row trigger runs in memory for one row, which is a child of the executor's. */
static MemoryContext
current_statement(void)
{
	return MemoryContextGetParent(CurrentMemoryContext);
}

static void
watch_statement(NumberedColumn *column)
{
	static bool callback_registered;
	MemoryContextCallback *at_end;

	if (!callback_registered)
		RegisterXactCallback(check_all_settled, NULL);
	callback_registered = true;

	column->statement = current_statement();
	at_end = MemoryContextAlloc(column->statement, sizeof(MemoryContextCallback));
	*at_end = (MemoryContextCallback) {.func = at_executor_end, .arg = column->statement};
	MemoryContextRegisterResetCallback(column->statement, at_end);
}

static bool
has_later_trigger(const TriggerData *call)
{
	const TriggerDesc *all = call->tg_relation->trigdesc;

	for (int i = 0; i < all->numtriggers; i++)
	{
		const Trigger *other = &all->triggers[i];

		if (TRIGGER_TYPE_MATCHES(other->tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE, TRIGGER_TYPE_INSERT) &&
			other->tgfoid != call->tg_trigger->tgfoid && strcmp(other->tgname, call->tg_trigger->tgname) > 0)
			return true;
	}
	return false;
}

static void
unlist(void *held)
{
	dlist_delete(&((HeldNumber *) held)->node);
}

/* Open the counter, and return the number that its table can take next. */
static int64
choose_number(OpenCounter *counter, CounterKey key, const StoredNumbers *stored)
{
	int64		last = counter_open(counter, key);

	last = Max(last, highest_held(key));
	if (last == 0 || stored_contains(stored, counter_successor(key, last)))
		last = stored_highest(stored, last);
	return counter_successor(key, last);
}

static int64
hold_number(const TriggerData *call, const NumberedColumn *column, CounterKey key)
{
	MemoryContext memory = AllocSetContextCreate(CurTransactionContext, "leaf held number", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(memory);
	HeldNumber *held = palloc(sizeof(HeldNumber));

	*held = (HeldNumber) {
		.memory = memory,
		.on_free = {.func = unlist, .arg = held},
		.statement = column->statement,
		.index = *(NumberIndex *) linitial(column->stored.indexes),
		.attnum = column->number.attnum,
		.may_be_altered = has_later_trigger(call),
	};
	held->number = choose_number(&held->counter, counter_key_copy(key), &column->stored);
	if (held->may_be_altered)
		held->rows_before = rows_added(held->index.table);
	for (int i = 0; i < column->scope_count; i++)
	{
		const FormData_pg_attribute *attribute = TupleDescAttr(RelationGetDescr(call->tg_relation), column->scope[i].attnum - 1);

		held->scope[i] = datumCopy(column->stored.scope[i], attribute->attbyval, attribute->attlen);
	}

	dlist_push_tail(&held_numbers, &held->node);
	MemoryContextRegisterResetCallback(memory, &held->on_free);
	MemoryContextSwitchTo(caller_context);
	return held->number;
}

/*
 * Might the row end up nowhere?  If a trigger keeps it out of a table that has
 * children, it has most likely gone to one of those.
 */
static bool
may_be_skipped(const TriggerData *call, const NumberIndex *index)
{
	if (!TRIGGER_FIRED_BY_INSERT(call->tg_event))
		return false;
	return has_later_trigger(call) ? !call->tg_relation->rd_rel->relhassubclass : index->has_rivals;
}

int64
gapless_number_for_row(const TriggerData *call, NumberedColumn *column, CounterKey key)
{
	OpenCounter counter;
	int64		number;

	settle_statement(current_statement(), RelationGetRelid(call->tg_relation), column->number.attnum);
	if (column->stored.indexes == NIL)
		return counter_advance(key, highest_held(key));

	if (may_be_skipped(call, linitial(column->stored.indexes)))
	{
		if (column->statement != current_statement())
			watch_statement(column);
		return hold_number(call, column, key);
	}

	number = choose_number(&counter, key, &column->stored);
	counter_raise(&counter, number);
	counter_close(&counter);
	return number;
}

/* All overloads */
Datum
leaf_next_number(PG_FUNCTION_ARGS)
{
	const char *tag = text_to_cstring(tag_of_call(fcinfo));
	bool		has_scope = PG_NARGS() > 1;
	ScopeText	scope;
	CounterKey	key;

	tag_name_check(tag);
	if (has_scope)
		scope_to_text(scope_type_of_call(fcinfo->flinfo), scope_of_call(fcinfo), &scope);

	tag_acl_check(tag, true);
	key = counter_key(tag, has_scope ? &scope : NULL);
	PG_RETURN_INT64(counter_advance(key, highest_held(key)));
}
