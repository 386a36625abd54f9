/*-------------------------------------------------------------------------
 *
 * family.h
 *	  Finding and locking the columns that change together.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FAMILY_H
#define LEAF_FAMILY_H

#include "fmgr.h"
#include "storage/lockdefs.h"

#include "schema/column.h"

/* Given the columns found so far, read all that belong with them afresh. */
typedef List *(*FamilyFinder) (List *columns, const void *arg);

extern void check_column_arguments(FunctionCallInfo fcinfo);
extern void check_is_table(Oid relid);
extern void check_read_committed(const char *action);

extern Oid	partition_root(Oid relid);
extern List *column_with_descendants(const Column *column, LOCKMODE mode);
extern List *columns_with_children(const List *columns);

extern Column *column_open(Oid relid, const char *name, LOCKMODE mode);
extern Column *family_open(Oid relid, const char *name, LOCKMODE mode);
extern List *family_lock(Column *root, FamilyFinder find, const void *arg, LOCKMODE mode);

#endif							/* LEAF_FAMILY_H */
