/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What the files for scopes and gapless counters share.  No other folder calls them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_NUMBER_PRIVATE_H
#define LEAF_NUMBER_PRIVATE_H

#include "commands/trigger.h"

#include "runtime/runtime.h"
#include "segment/segment.h"
#include "store/store.h"

/* ----------
 * The text that stands for a scope (scope_text.c)
 * ----------
 */

/* Fits a uuid, which is the longest of the types that need printing */
#define SCOPE_BUFFER_SIZE 40

/* Not terminated.  It may point into the value, or into its own buffer. */
typedef struct ScopeText
{
	const char *data;
	int			length;
	char		buffer[SCOPE_BUFFER_SIZE];
} ScopeText;

extern bool scope_type_is_supported(Oid type);
extern void scope_to_text(Oid type, Datum value, ScopeText *scope);
extern void scope_join(const ScopeText *parts, int count, ScopeText *scope);
extern Oid	scope_type_of_call(const FmgrInfo *flinfo);

static inline text *
tag_of_call(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(0)))
		report_null_argument("tag");
	return PG_GETARG_TEXT_PP(0);
}

static inline Datum
scope_of_call(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(1)))
		report_null_argument("scope");
	return PG_GETARG_DATUM(1);
}

/* ----------
 * The numbers that a numbering trigger's table holds (stored.c)
 * ----------
 */

/* A numbering trigger's arguments */
#define ARG_COLUMN	0
#define ARG_TAG		1
#define ARG_SCOPE	2			/* and all that follow */

/* A unique index of exactly the scope's columns and the number */
typedef struct NumberIndex
{
	Oid			table;
	Oid			oid;
	int			arguments[INDEX_MAX_KEYS];	/* which one names each column */
	bool		has_rivals;		/* other indexes in which rows can conflict */
} NumberIndex;

/* Where to look for one scope's numbers */
typedef struct StoredNumbers
{
	List	   *indexes;
	Datum	   *scope;			/* a value for each of its columns */
} StoredNumbers;

/*
 * The table's own index, and those of other partitions that can hold the same
 * scopes; NIL if it has none.  An update can move its row to any.  All stay locked.
 */
extern List *number_indexes(const Trigger *trigger, Relation table, bool for_update);

extern bool stored_contains(const StoredNumbers *stored, int64 number);
extern int64 stored_highest(const StoredNumbers *stored, int64 at_least);
extern bool number_was_written(const NumberIndex *index, const Datum *scope, int64 number);

/* ----------
 * IDs that are counted for each scope of a tag (scope.c)
 * ----------
 */

/* Draw with the rights of the given role.  "stored" may be NULL. */
extern int64 scope_next_id(const text *parent, const ScopeText *scope, Oid role, const StoredNumbers *stored);

extern SessionTag *scope_session_tag(const text *parent, const ScopeText *scope);

/* ----------
 * Finding, locking and writing the rows of leaf_counter (counter_row.c)
 * ----------
 */

typedef struct CounterKey
{
	text	   *tag;
	text	   *scope;
} CounterKey;

/* The scope may be NULL for none. */
extern CounterKey counter_key(const char *tag, const ScopeText *scope);
extern CounterKey counter_key_copy(CounterKey key);
extern uint32 counter_key_hash(CounterKey key);
extern bool counter_keys_equal(CounterKey a, CounterKey b);

extern void counter_table_begin(Table *table, Oid relid);

/* If these return true, the counter's row is at hand and may be written. */
extern bool counter_row_follow(Table *table, CounterKey key, ItemPointerData version);
extern bool counter_row_find_own(Table *table, CounterKey key);
extern bool counter_row_lock_or_insert(Table *table, CounterKey key, int64 number);

/* These work on the row at hand. */
extern bool counter_row_is_own(const Table *table);
extern int64 counter_row_number(const Table *table);
extern void counter_row_update(Table *table, int64 number);

/* In counter_own.c, for a row at hand that is our own */
extern bool counter_own_set(Table *table, int64 number);

/* ----------
 * Reading and raising a counter in the caller's transaction (counter.c)
 * ----------
 */

typedef struct OpenCounter
{
	CounterKey	key;
	Table		table;
	bool		has_row;		/* at hand; not so for a new counter */
} OpenCounter;

/* These two make a missing counter, and leave it locked.  They check no privilege. */
extern int64 counter_open(OpenCounter *counter, CounterKey key);
extern int64 counter_advance(CounterKey key, int64 above);

extern void counter_raise(OpenCounter *counter, int64 number);
extern void counter_close(OpenCounter *counter);
extern int64 counter_successor(CounterKey key, int64 number);

/* ----------
 * Gapless numbers (gapless.c)
 * ----------
 */

typedef struct NamedColumn
{
	int			attnum;
	Oid			type;
	Oid			base_type;
} NamedColumn;

/* A numbering trigger's arguments, resolved for one table.  Kept in fn_extra. */
typedef struct NumberedColumn
{
	NamedColumn number;
	void	   *domain_cache;
	bool		knows_indexes;
	bool		indexes_are_for_update;
	NullableDatum proposed;		/* what the latest row to be inserted was
								 * given */
	StoredNumbers stored;		/* its scope is that of the row at hand */
	MemoryContext statement;	/* of the executor whose end is watched */
	int			scope_count;
	NamedColumn scope[FLEXIBLE_ARRAY_MEMBER];
} NumberedColumn;

/* Call it in the memory context that the trigger was called in. */
extern int64 gapless_number_for_row(const TriggerData *call, NumberedColumn *column, CounterKey key);

#endif							/* LEAF_NUMBER_PRIVATE_H */
