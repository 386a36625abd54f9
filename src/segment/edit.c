/*-------------------------------------------------------------------------
 *
 * edit.c
 *	  What each kind of edit does to the IDs that a tag has set aside.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "segment/private.h"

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
}

void
edit_forget_all_tags(void)
{
	private_retire_all();
	buffer_table_remove_all();
}

/* A new row does not inherit from one whose creation was rolled back. */
void
edit_reset_new_tag(const char *tag)
{
	if (private_high_water(tag) > 0 && !tag_exists(tag))
		private_retire(tag);
}
