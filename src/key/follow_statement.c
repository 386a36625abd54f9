/*-------------------------------------------------------------------------
 *
 * follow_statement.c
 *	  Acting once on all that a statement has inserted into followed columns.
 *
 * A row trigger cannot tell which row is the last.  A statement trigger is no
 * help: partitions do not inherit it, and logical replication does not fire it.
 * But INSERT, MERGE and COPY all free their executor's memory right after their
 * triggers, while the statement can still fail, so a callback on that memory does
 * the work.  For a subscriber, each transaction counts as one statement.
 *
 * That callback may wait for the tag's row, and may fail.  Both are safe.  It acts
 * only in the running subtransaction that registered it, never during an abort, so
 * it has the locks, snapshots and interrupts of any other part of the statement.
 * And mcxt.c unlinks each callback before calling it, and calls them all before it
 * frees or unlinks anything, so after an error the abort finds the context whole.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "replication/logicalworker.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "key/private.h"
#include "runtime/compat.h"
#include "segment/segment.h"
#include "snowflake/snowflake.h"

typedef struct Statement
{
	dlist_node	node;
	MemoryContext memory;		/* holds all of this */
	MemoryContextCallback at_end;
	SubTransactionId subxact;
	List	   *inserted;		/* of InsertedIds */
} Statement;

/* Innermost first */
static dlist_head statements = DLIST_STATIC_INIT(statements);

/*
 * Is it certain, without a look at the buffer, that all later draws exceed these
 * IDs?  Without caches that holds up to our own last draw.  With them it does not
 * hold even for drawn IDs, nor is it promised; the sums tell if all were drawn.
 */
static bool
are_behind_tag(const InsertedIds *ids, const SessionTag *session_tag)
{
	const SegmentCursor *cursor = &session_tag->cursor;

	if (session_tag->last_id == NO_ID || ids->highest > session_tag->last_id || !cursor_is_current(cursor))
		return false;
	return cursor->cache == 1 || ids->lowest == session_tag->last_id || ids->sum == session_tag->drawn_sum;
}

static void
finish_segment_ids(const InsertedIds *ids)
{
	SessionTag *session_tag = session_tag_get_again(PointerGetDatum(ids->tag));
	bool		must_skip = ids->may_skip && ids->highest >= 0 && !are_behind_tag(ids, session_tag);
	bool		drew = ids->drew_key || (session_tag->drawn_sum != 0 && ids->lowest <= session_tag->last_id);
	int64		unsaved = ids->may_skip ? ids->highest_passed_over : ids->highest;

	if (ids->highest >= 0)
		session_tag->drawn_sum = 0;
	if (drew && session_tag->last_id != NO_ID)
		lastval_set(session_tag->last_id);
	if (must_skip)
		tag_skip_past(text_to_cstring(ids->tag), ids->highest);
	if (unsaved >= 0)
		reading_raise(text_to_cstring(ids->tag), ids->fingerprint, unsaved, ids->may_skip);
}

/* Other columns may have drawn since, so the last ID drawn need not be ours. */
static void
finish_snowflake_ids(const InsertedIds *ids)
{
	static int64 last_seen = -1;
	bool		drew = snowflake_last_id != last_seen;

	last_seen = snowflake_last_id;
	if (drew)
		lastval_set(ids->last);
}

static void
finish_statement(const Statement *statement)
{
	ListCell   *cell;

	foreach(cell, statement->inserted)
	{
		const InsertedIds *ids = lfirst(cell);

		if (ids->tag != NULL)
			finish_segment_ids(ids);
		else if (ids->highest >= 0)
			finish_snowflake_ids(ids);
	}
}

/* The memory of a statement that failed is freed during the abort. */
static void
at_executor_end(void *arg)
{
	Statement  *statement = arg;
	MemoryContext scratch;
	MemoryContext caller_context;

	dlist_delete(&statement->node);
	if (!IsTransactionState() || statement->subxact != GetCurrentSubTransactionId() || statement->memory == TopTransactionContext)
		return;

	scratch = AllocSetContextCreate(CurTransactionContext, "leaf statement end", ALLOCSET_SMALL_SIZES);
	caller_context = MemoryContextSwitchTo(scratch);
	finish_statement(statement);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
}

static Statement *
find_statement(MemoryContext memory)
{
	dlist_iter	iterator;

	dlist_foreach(iterator, &statements)
	{
		Statement  *statement = dlist_container(Statement, node, iterator.cur);

		if (statement->memory == memory)
			return statement;
	}
	return NULL;
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	const Statement *statement;

	if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) &&
		(statement = find_statement(TopTransactionContext)) != NULL)
		finish_statement(statement);
}

/* Logical replication has an executor for each row, and no statements. */
static MemoryContext
memory_of_applied_transaction(void)
{
	static bool callback_registered;

	if (!callback_registered)
		RegisterXactCallback(at_transaction_event, NULL);
	callback_registered = true;
	return TopTransactionContext;
}

static Statement *
begin_statement(MemoryContext memory)
{
	Statement  *statement = MemoryContextAllocZero(memory, sizeof(Statement));

	statement->memory = memory;
	statement->subxact = GetCurrentSubTransactionId();
	statement->at_end = (MemoryContextCallback) {.func = at_executor_end, .arg = statement};
	MemoryContextRegisterResetCallback(memory, &statement->at_end);
	dlist_push_head(&statements, &statement->node);
	return statement;
}

static bool
are_for_tag(const InsertedIds *ids, const text *tag)
{
	if (ids->tag == NULL || tag == NULL)
		return ids->tag == NULL && tag == NULL;
	return VARSIZE(ids->tag) == VARSIZE(tag) && memcmp(ids->tag, tag, VARSIZE(tag)) == 0;
}

InsertedIds *
statement_ids(MemoryContext executor_memory, const text *tag, bool may_skip, uint64 fingerprint)
{
	MemoryContext memory = IsLogicalWorker() ? memory_of_applied_transaction() : executor_memory;
	Statement  *statement = find_statement(memory);
	MemoryContext caller_context;
	InsertedIds *ids;
	ListCell   *cell;

	if (statement == NULL)
		statement = begin_statement(memory);
	foreach(cell, statement->inserted)
	{
		ids = lfirst(cell);
		if (ids->may_skip == may_skip && ids->fingerprint == fingerprint && are_for_tag(ids, tag))
			return ids;
	}

	caller_context = MemoryContextSwitchTo(memory);
	ids = palloc(sizeof(InsertedIds));
	*ids = (InsertedIds) {
		.tag = tag ? DatumGetTextPCopy(PointerGetDatum(tag)) : NULL,
		.may_skip = may_skip,
		.fingerprint = fingerprint,
		.highest_passed_over = -1,
		.lowest = NO_ID,
		.highest = -1,
	};
	statement->inserted = lappend(statement->inserted, ids);
	MemoryContextSwitchTo(caller_context);
	return ids;
}
