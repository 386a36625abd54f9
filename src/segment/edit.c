/*-------------------------------------------------------------------------
 *
 * edit.c
 *	  What each kind of edit does to the IDs that a tag has set aside.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "segment/private.h"
#include "store/store.h"

void
edit_discard_tag(const char *tag)
{
	private_discard(tag);
	buffer_table_discard(tag);
}

void
edit_forget_tag(const char *tag)
{
	private_retire(tag);
	buffer_table_remove(tag);
	readings_forget_tag(tag);
}

void
edit_forget_all_tags(void)
{
	private_retire_all();
	buffer_table_remove_all();
}

/*
 * A new row inherits nothing from one whose creation was rolled back, or that was
 * truncated away.  ON CONFLICT brings us here for tags that exist, too.
 */
void
edit_reset_new_tag(const char *tag)
{
	if (tag_exists(tag))
		return;
	if (private_high_water(tag) > 0)
		private_retire(tag);
	readings_forget_tag(tag);
}
