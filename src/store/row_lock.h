/*-------------------------------------------------------------------------
 *
 * row_lock.h
 *	  Locking a tag's row, and telling who holds it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ROW_LOCK_H
#define LEAF_ROW_LOCK_H

#include "store/tag_lookup.h"

typedef enum RowLockResult
{
	ROW_LOCKED,
	ROW_NOT_FOUND,
	ROW_BLOCKED,
} RowLockResult;

extern RowLockResult row_lock(Table *table, const char *tag, Blocker *blocker);
extern TransactionId row_xmin(const Table *table);
extern TransactionId row_version(const Table *table);
extern TransactionId row_writer_in_progress(Table *table, const char *tag);
extern bool row_is_held(const Table *table);
extern bool table_is_held(const Table *table);

#endif							/* LEAF_ROW_LOCK_H */
