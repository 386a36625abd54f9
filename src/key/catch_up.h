/*-------------------------------------------------------------------------
 *
 * catch_up.h
 *	  Putting a generator ahead of the IDs that are in use.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CATCH_UP_H
#define LEAF_CATCH_UP_H

#include "schema/stored.h"
#include "segment/tag.h"

typedef enum CatchUp
{
	TAG_WAS_AHEAD,
	TAG_CREATED,
	TAG_ADVANCED,
} CatchUp;


extern int64 id_after(int64 highest);
extern char *columns_narrower_than(const List *columns, int64 id);
extern void check_room(const List *columns, int64 next_id);

extern TagSpec tag_spec_for(List *columns, int64 highest);
extern CatchUp tag_catch_up(const char *tag, List *columns, int64 highest);
extern int64 tag_catch_up_on_allocator(const char *tag, List *columns, int64 highest, bool dry_run);
extern void tag_give_to_owners(const char *tag, const List *columns, const List *other_roles, bool close);

extern int64 draw_snowflake(const Layout *layout);
extern int64 highest_drawn(const Draw *draw);

#endif							/* LEAF_CATCH_UP_H */
