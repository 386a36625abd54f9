/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  Running SQL on users' tables.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_STATEMENT_H
#define LEAF_STATEMENT_H

#include "schema/column.h"

typedef struct SavedUser
{
	Oid			user;
	int			security_context;
	int			guc_level;
} SavedUser;

extern SavedUser user_switch(Oid role);
extern void user_restore(SavedUser saved);

extern List *run_statement(const char *statement);
extern void run_on_partitions(const Column *column, const char *statement);
extern void column_set_default(const Column *column, const char *expression);

#endif							/* LEAF_STATEMENT_H */
