/*-------------------------------------------------------------------------
 *
 * old_sequence.h
 *	  The sequences that attach replaces.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_OLD_SEQUENCE_H
#define LEAF_OLD_SEQUENCE_H

#include "catalog/pg_sequence.h"

#include "schema/column.h"

extern bool column_is_nextval(const Column *column);
extern List *sequences_of(const List *columns);
extern List *columns_on_sequences(const List *sequences);

extern void old_sequence_lock(Oid sequence, bool stop);
extern FormData_pg_sequence old_sequence_options(Oid sequence);
extern int64 old_sequence_highest(Oid sequence);
extern bool old_sequence_is_usable_by(Oid sequence, Oid role);
extern List *old_sequence_users(Oid sequence);
extern void old_sequence_check_dependents(Oid sequence, const List *columns);
extern void old_sequence_drop(Oid sequence);

#endif							/* LEAF_OLD_SEQUENCE_H */
