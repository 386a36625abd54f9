/*-------------------------------------------------------------------------
 *
 * own_tag.c
 *	  The tags that are named after a column.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "runtime/compat.h"
#include "schema/schema.h"
#include "store/store.h"

#define MAX_OWN_TAGS 99

/* Of the hash that ends a shortened tag */
#define HASH_BYTES 4

/*
 * schema.table.column, ending in a hash if that is too long for a tag.  A renamed
 * table keeps its tag, so those that take its name later add a number.
 */
static char *
numbered_own_tag(const Column *column, int number)
{
	char	   *tag = psprintf("%s.%s.%s%s", get_namespace_name(column->relnamespace), get_rel_name(column->relid),
							   column->name, number > 1 ? psprintf("~%d", number) : "");
	char		hex[HASH_BYTES * 2 + 1] = {0};
	bytea	   *hash;

	if (tag_name_is_valid(tag))
		return tag;
	hash = DatumGetByteaPP(DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(tag)));
	hex_encode(VARDATA_ANY(hash), HASH_BYTES, hex);
	return psprintf("%.*s~%s", pg_mbcharcliplen(tag, (int) strlen(tag), MAX_TAG_CHARS - HASH_BYTES * 2 - 1), tag, hex);
}

char *
column_own_tag(const Column *column)
{
	return numbered_own_tag(column, 1);
}

/* The first of its own tags from which no column draws.  Sharing one is safe too. */
char *
column_free_tag(const Column *column)
{
	int			number = 1;

	while (number < MAX_OWN_TAGS && columns_on_tag(numbered_own_tag(column, number)) != NIL)
		number++;
	return numbered_own_tag(column, number);
}

bool
column_owns_tag(const Column *column, const char *tag)
{
	int			last = strchr(tag, '~') != NULL ? MAX_OWN_TAGS : 1;

	for (int number = 1; number <= last; number++)
	{
		if (strcmp(numbered_own_tag(column, number), tag) == 0)
			return true;
	}
	return false;
}
