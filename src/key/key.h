/*-------------------------------------------------------------------------
 *
 * key.h
 *	  Keeping tags above the IDs that columns hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_KEY_H
#define LEAF_KEY_H

#include "schema/schema.h"
#include "segment/segment.h"

/* ----------
 * How much room columns leave a tag (room.c)
 * ----------
 */

extern int64 id_after(int64 highest);
extern char *columns_narrower_than(const List *columns, int64 id);
extern void check_room(const List *columns, int64 next_id);
extern TagSpec tag_spec_for(List *columns, int64 highest);

/* In stray.c */
extern int64 stray_ids_from(List *columns);

/* ----------
 * Putting a tag ahead of the IDs that are in use (catch_up.c)
 * ----------
 */

typedef enum CatchUp
{
	TAG_WAS_AHEAD,
	TAG_CREATED,
	TAG_ADVANCED,
} CatchUp;

extern CatchUp tag_catch_up(const char *tag, List *columns, int64 highest);
extern int64 tag_catch_up_on_allocator(const char *tag, List *columns, int64 highest, bool dry_run);
extern void tag_give_to_owners(const char *tag, const List *columns, const List *other_roles, bool close);

/* ----------
 * Columns whose tag keeps above the IDs that statements insert (follow.c)
 * ----------
 */

/*
 * These take a column as it has just been read, with its default still on a
 * tag or on snowflake IDs, and need the table's owner.  A partition's column
 * stands for that of its whole table; each inheritance child needs a call of its
 * own.  The caller has checked the right to administer tags, and sees to it that
 * the tag is above the rows that are already stored.
 */
extern void follow_start(const Column *column);

/* Says whether the column was followed. */
extern bool follow_stop(const Column *column);

extern List *tables_with_idle_triggers(void);
extern void follow_drop_idle_triggers(Oid relid);

extern bool follow_needs_start(const Column *column);

/* A followed column whose default is no longer leaf's */
typedef struct UndoneKey
{
	Column	   *column;
	char	   *tag;			/* that it had; NULL for snowflake IDs */
} UndoneKey;

/* Those of a table, or with InvalidOid of all, less those of partitions */
extern List *undone_keys(Oid relid);

/* For _PG_init(); in reading.c */
extern void follow_install_hook(void);

#endif							/* LEAF_KEY_H */
