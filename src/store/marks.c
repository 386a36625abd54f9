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

/* The other mark may have come from a dump or a publisher. */
bool
database_has_served_itself(void)
{
	return sequence_read_own(extension_relid("leaf_served_copy", true)) != 0;
}

bool
database_has_served(void)
{
	return database_has_served_itself() || sequence_read(extension_relid("leaf_served", true)) != 0;
}

/* Call in the transaction of a grant, whose commit flushes the mark. */
void
mark_served(void)
{
	Oid			copy = extension_relid("leaf_served_copy", false);
	Oid			dumped = extension_relid("leaf_served", false);

	if (sequence_read_own(copy) == 0)
		sequence_write_own(copy, 1);
	if (sequence_read(dumped) == 0)
		sequence_write(dumped, 1);
}
