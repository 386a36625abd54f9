/*-------------------------------------------------------------------------
 *
 * counter_row.h
 *	  Finding, locking and writing the rows of leaf_counter.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COUNTER_ROW_H
#define LEAF_COUNTER_ROW_H

#include "store/table.h"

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

#endif							/* LEAF_COUNTER_ROW_H */
