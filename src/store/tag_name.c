/*-------------------------------------------------------------------------
 *
 * tag_name.c
 *	  What a tag may be called.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "store/store.h"

bool
tag_name_is_valid(const char *tag)
{
	return tag[0] != '\0' && pg_mbstrlen(tag) <= MAX_TAG_CHARS;
}

/* For a tag that need not be in leaf_alloc: one to create, grant or count. */
void
tag_name_check(const char *tag)
{
	if (!tag_name_is_valid(tag))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tag must be 1 to %d characters long", MAX_TAG_CHARS));
}

/* A tag argument as a C string; an error if no tag can be that long. */
char *
tag_from_datum(Datum datum)
{
	/* The first character too many is looked at, so it must be whole. */
	char	   *tag = text_to_cstring(DatumGetTextPSlice(datum, 0, MAX_TAG_BYTES + MAX_MULTIBYTE_CHAR_LEN));
	int			length = pg_mbcharcliplen(tag, (int) strlen(tag), MAX_TAG_CHARS);

	if (tag[length] != '\0')
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("tag \"%.*s...\" does not exist", length, tag),
				errhint("Tags are at most %d characters long.", MAX_TAG_CHARS));
	return tag;
}
