/*-------------------------------------------------------------------------
 *
 * tag_lookup.h
 *	  Finding a tag's row, and saying so helpfully when there is none.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_LOOKUP_H
#define LEAF_TAG_LOOKUP_H

#include "mb/pg_wchar.h"

#include "store/table.h"

#define MAX_TAG_CHARS 128
#define MAX_TAG_BYTES (MAX_TAG_CHARS * MAX_MULTIBYTE_CHAR_LEN)

#define Anum_leaf_alloc_biz_tag		1
#define Anum_leaf_alloc_max_id		2
#define Anum_leaf_alloc_step		3
#define Anum_leaf_alloc_update_time 5
#define Anum_leaf_alloc_max_step	6
#define Anum_leaf_alloc_cache		7

extern bool tag_name_is_valid(const char *tag);
extern void tag_name_check(const char *tag);
extern char *tag_from_datum(Datum datum);
extern bool lookup_tag(Table *table, const char *tag);
extern List *lookup_tags_after(const Table *table, const char *tag, int limit);
extern void report_missing_tag(const char *tag) __attribute__((noreturn));

#endif							/* LEAF_TAG_LOOKUP_H */
