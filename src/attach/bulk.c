/*-------------------------------------------------------------------------
 *
 * bulk.c
 *	  Attaching or detaching many columns, going on past those that are refused.
 *
 * Undoing a refused column takes a subtransaction.  One for each column would be
 * quadratic, since ending one walks all the locks and dropped files that the
 * transaction has gathered.  So columns go in batches.  When one fails, those
 * before it are done again as a batch of their own, and it then fails as the
 * first of the next, with nothing else to undo.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/twophase.h"
#include "access/xact.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/tuplestore.h"

#include "attach/private.h"
#include "cluster/cluster.h"

#define BATCH_SIZE 128

/* A table with a serial primary key takes eight, and more indexes take more. */
#define LOCKS_PER_COLUMN 12

typedef struct Bulk
{
	const List *columns;
	BulkAction	action;
	const void *arg;
	BulkMode	mode;
	ReturnSetInfo *result;
	HTAB	   *reported;		/* of column_key() */

	BulkStep	steps[BATCH_SIZE];	/* of the batch at hand */
	int			steps_done;
} Bulk;

static uint64
column_key(const Column *column)
{
	return (uint64) column->relid << 16 | (uint16) column->attnum;
}

/* Has the column gone along with an earlier one? */
static bool
is_settled(const Bulk *bulk, const Column *column)
{
	uint64		key = column_key(column);

	for (int i = 0; i < bulk->steps_done; i++)
	{
		if (columns_contain(bulk->steps[i].family, column))
			return true;
	}
	return hash_search(bulk->reported, &key, HASH_FIND, NULL) != NULL;
}

static void
run_steps(Bulk *bulk, int first, int count)
{
	for (bulk->steps_done = 0; bulk->steps_done < count; bulk->steps_done++)
	{
		BulkStep   *step = &bulk->steps[bulk->steps_done];

		CHECK_FOR_INTERRUPTS();
		*step = (BulkStep) {.column = list_nth(bulk->columns, first + bulk->steps_done)};
		if (!is_settled(bulk, step->column))
			bulk->action(step, bulk->arg);
	}
}

/* Returns the error that has undone the batch, if any.  A dry run keeps no locks. */
static ErrorData *
run_batch(Bulk *bulk, int first, int count)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData  *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		run_steps(bulk, first, count);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	if (error != NULL || bulk->mode == BULK_DRY_RUN)
		RollbackAndReleaseCurrentSubTransaction();
	else
		ReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

/* Is the error about the column, rather than the server or the transaction? */
static bool
is_refusal(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
			return !cluster_has_allocator();	/* else a foreign table's */
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
		case ERRCODE_INTERNAL_ERROR:
			return false;
		default:
			return error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE;
	}
}

/* Only the hint tells a full lock table from other lack of memory. */
static void
give_up(const Bulk *bulk, ErrorData *error)
{
	int			count = list_length(bulk->columns);

	if (error->sqlerrcode == ERRCODE_OUT_OF_MEMORY && error->hint != NULL &&
		strstr(error->hint, "max_locks_per_transaction") != NULL)
		ereport(ERROR,
				errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("lock table is too small to change %d columns in one transaction", count),
				errhint("Raise max_locks_per_transaction to %d, or pass one schema at a time, each in its own transaction.",
						max_locks_per_xact + 1 + count * LOCKS_PER_COLUMN / (MaxBackends + max_prepared_xacts)));
	ReThrowError(error);
}

static char *
error_as_text(const ErrorData *error)
{
	return psprintf("%s.%s%s%s%s", error->message,
					error->detail != NULL ? " " : "", error->detail != NULL ? error->detail : "",
					error->hint != NULL ? " " : "", error->hint != NULL ? error->hint : "");
}

/* A partition that goes along with its table gets no row. */
static void
report_column(const Bulk *bulk, const BulkStep *step, const Column *column)
{
	uint64		key = column_key(column);
	bool		found;
	Datum		values[] = {
		ObjectIdGetDatum(column->relid),
		column->name != NULL ? DirectFunctionCall1(namein, CStringGetDatum(column->name)) : (Datum) 0,
		step->tag != NULL ? CStringGetTextDatum(step->tag) : (Datum) 0,
		CStringGetTextDatum(step->outcome),
		step->detail != NULL ? CStringGetTextDatum(step->detail) : (Datum) 0,
	};
	bool		nulls[] = {false, column->name == NULL, step->tag == NULL, false, step->detail == NULL};

	hash_search(bulk->reported, &key, HASH_ENTER, &found);
	if (!found && (column == step->column || !column->relispartition))
		tuplestore_putvalues(bulk->result->setResult, bulk->result->setDesc, values, nulls);
}

static void
report_step(const Bulk *bulk, const BulkStep *step)
{
	ListCell   *cell;

	if (step->outcome == NULL)
		return;
	report_column(bulk, step, step->column);
	foreach(cell, step->family)
		report_column(bulk, step, lfirst(cell));
}

/* Settle up to "count" columns, and return how many that were. */
static int
settle(Bulk *bulk, int first, int count)
{
	ErrorData  *error = run_batch(bulk, first, count);

	if (error != NULL && !is_refusal(error))
		give_up(bulk, error);
	if (error != NULL && bulk->steps_done > 0)
		return settle(bulk, first, bulk->steps_done);
	if (error != NULL)
	{
		bulk->steps[0].outcome = "refused";
		bulk->steps[0].detail = error_as_text(error);
		count = 1;
	}

	for (int i = 0; i < count; i++)
		report_step(bulk, &bulk->steps[i]);
	return count;
}

/* Run an action on each column, and return the outcomes as the function's rows. */
void
bulk_run(FunctionCallInfo fcinfo, const List *columns, BulkAction action, const void *arg, BulkMode mode)
{
	HASHCTL		control = {.keysize = sizeof(uint64), .entrysize = sizeof(uint64), .hcxt = CurrentMemoryContext};
	MemoryContext batch_context = AllocSetContextCreate(CurrentMemoryContext, "leaf batch", ALLOCSET_DEFAULT_SIZES);
	Bulk		bulk = {
		.columns = columns,
		.action = action,
		.arg = arg,
		.mode = mode,
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.reported = hash_create("leaf reported columns", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
	};

	InitMaterializedSRF(fcinfo, 0);
	for (int first = 0; first < list_length(columns);)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(batch_context);

		first += settle(&bulk, first, mode == BULK_SINGLY ? 1 : Min(BATCH_SIZE, list_length(columns) - first));
		MemoryContextSwitchTo(caller_context);
		MemoryContextReset(batch_context);
	}
}
