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

extern bool column_is_followed(const Column *column);
extern bool follow_needs_start(const Column *column);

/* tag_skip_past() for an ID that is stored in a followed column */
extern void follow_skip_past(const char *tag, int64 id);

/* Rows are arriving that do not move the tag which their trigger names. */
extern void follow_note_idle(const char *tag);

/* For _PG_init() */
extern void follow_install_hook(void);

/* ----------
 * Following triggers, as pg_trigger has them (follow_catalog.c)
 * ----------
 */

/* A trigger that calls leaf_follow_row(column [, tag]) */
typedef struct FollowTrigger
{
	Oid			oid;
	Oid			relid;
	char	   *name;
	char		enabled;		/* as tgenabled */
	bool		is_clone;		/* made for a partition, from its parent's */
	char	   *column_name;	/* when the trigger was made */
	char	   *tag;			/* NULL for a snowflake column */

	TransactionId xmin;
	uint32		stamp;			/* changes whenever the trigger is altered */
} FollowTrigger;

/* Those of a table, or with InvalidOid of all.  Locks no table. */
extern List *follow_triggers(Oid relid);

extern Column *follow_trigger_column(const FollowTrigger *trigger);
extern Column *follow_column_of(Oid relid, Oid trigger);
extern bool follow_may_act(const Column *column);

/* ----------
 * Columns that this transaction has taken from a tag (removed.c)
 * ----------
 */

extern bool tag_may_regain_columns(const char *tag, const List *columns);

#endif							/* LEAF_KEY_H */
