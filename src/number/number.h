/*-------------------------------------------------------------------------
 *
 * number.h
 *	  Scopes and gapless counters.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_NUMBER_H
#define LEAF_NUMBER_H

#include "runtime/runtime.h"
#include "segment/segment.h"
#include "store/store.h"

/* ----------
 * The text that stands for a scope (scope_text.c)
 * ----------
 */

/* Fits a uuid, which is the longest of the types that need printing */
#define SCOPE_BUFFER_SIZE 40

/* Not terminated.  It points into the value, or into its own buffer. */
typedef struct ScopeText
{
	const char *data;
	int			length;
	char		buffer[SCOPE_BUFFER_SIZE];
} ScopeText;

extern bool scope_type_is_supported(Oid type);
extern void scope_to_text(Oid type, Datum value, ScopeText *scope);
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
 * IDs that are counted for each scope of a tag (scope.c)
 * ----------
 */

/* Draw with the rights of the given role. */
extern int64 scope_next_id(const text *parent, const ScopeText *scope, Oid role);

extern SessionTag *scope_session_tag(const text *parent, const ScopeText *scope);

/* ----------
 * Gapless numbers (counter.c)
 * ----------
 */

/* The scope may be NULL for none.  This checks no privilege. */
extern int64 counter_next(const char *tag, const ScopeText *scope);

/* ----------
 * Finding, locking and writing the rows of leaf_counter (counter_row.c)
 * ----------
 */

#define Anum_leaf_counter_biz_tag		1
#define Anum_leaf_counter_scope			2
#define Anum_leaf_counter_last_number	3

typedef struct CounterKey
{
	text	   *tag;
	text	   *scope;
} CounterKey;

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

#endif							/* LEAF_NUMBER_H */
