/*-------------------------------------------------------------------------
 *
 * marks.c
 *	  The lasting mark of a database that has served nodes.
 *
 * Other databases hold IDs of such a database's tags, so it must not give IDs
 * back, and must not judge from its own tables which IDs are in use.
 *
 * Loading an older dump clears the mark, so there is a copy that is not dumped.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "store/store.h"

bool
database_has_served(void)
{
	return sequence_read(extension_relid("leaf_served_copy", true)) != 0 ||
		sequence_read(extension_relid("leaf_served", true)) != 0;
}

static void
set_mark(const char *name)
{
	Oid			sequence = extension_relid(name, false);

	if (sequence_read(sequence) == 0)
		sequence_write(sequence, 1);
}

/* Call in the transaction of a grant, whose commit flushes the mark. */
void
mark_served(void)
{
	set_mark("leaf_served_copy");
	set_mark("leaf_served");
}
