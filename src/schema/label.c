/*-------------------------------------------------------------------------
 *
 * label.c
 *	  Quoted names of tables and columns, for statements and messages.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "schema/schema.h"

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
