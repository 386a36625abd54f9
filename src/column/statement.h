/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  Running SQL on users' tables, as the current user.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_STATEMENT_H
#define LEAF_STATEMENT_H

#include "catalog/column_default.h"

extern int	compare_strings(const ListCell *a, const ListCell *b);
extern char *relation_label(Oid relid);
extern char *column_label(const Column *column);
extern char *columns_label(const List *columns);

extern List *run_statement(const char *statement);
extern void column_set_default(const Column *column, const char *expression);

#endif							/* LEAF_STATEMENT_H */
