/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  Running SQL on users' tables, as the current user.
 *
 * Tables are changed by statements, so that privileges are checked and event
 * triggers fire as if the caller had typed them.  The search path must hold
 * pg_catalog alone: the SQL functions that lead here are declared that way.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/spi.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "column/statement.h"

/* Labels are quoted, and serve both statements and messages. */
char *
relation_label(Oid relid)
{
	return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relid)));
}

char *
column_label(const Column *column)
{
	return psprintf("%s.%s", relation_label(column->relid), quote_identifier(column->name));
}

int
compare_strings(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

/* A list of columns for a message */
char *
columns_label(const List *columns)
{
	List	   *labels = NIL;
	StringInfoData text;
	ListCell   *cell;

	foreach(cell, columns)
		labels = lappend(labels, column_label(lfirst(cell)));
	list_sort(labels, compare_strings);

	initStringInfo(&text);
	foreach(cell, labels)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "", (const char *) lfirst(cell));
	return text.data;
}

/* Returns the first column of each row, if there are any, as a C string. */
List *
run_statement(const char *statement)
{
	MemoryContext caller_context = CurrentMemoryContext;
	List	   *values = NIL;
	int			status;

	SPI_connect();
	if ((status = SPI_execute(statement, false, 0)) < 0)
		elog(ERROR, "could not run \"%s\": %s", statement, SPI_result_code_string(status));

	MemoryContextSwitchTo(caller_context);
	for (uint64 row = 0; SPI_tuptable != NULL && row < SPI_processed; row++)
		values = lappend(values, SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, 1));
	SPI_finish();
	return values;
}

/* NULL drops the default.  The column's children are left alone. */
void
column_set_default(const Column *column, const char *expression)
{
	run_statement(psprintf("ALTER TABLE ONLY %s ALTER %s %s",
						   relation_label(column->relid), quote_identifier(column->name),
						   expression != NULL ? psprintf("SET DEFAULT %s", expression) : "DROP DEFAULT"));
}
