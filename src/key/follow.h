/*-------------------------------------------------------------------------
 *
 * follow.h
 *	  Columns whose tag keeps above the IDs that statements insert.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_H
#define LEAF_FOLLOW_H

#include "schema/column.h"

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

#endif							/* LEAF_FOLLOW_H */
