/*-------------------------------------------------------------------------
 *
 * marks.c
 *	  The lasting mark of a database that has served nodes.
 *
 * Other databases hold IDs of such a database's tags, so it must not give IDs
 * back, and must not judge from its own tables which IDs are in use.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/extension.h"
#include "catalog/marks.h"
#include "catalog/sequence.h"

bool
database_has_served(void)
{
	return sequence_read(extension_relid("leaf_served", true)) != 0;
}

/* Call in the transaction of a grant, whose commit flushes the mark. */
void
mark_served(void)
{
	Oid			sequence = extension_relid("leaf_served", true);

	if (OidIsValid(sequence) && sequence_read(sequence) == 0)
		sequence_write(sequence, 1);
}
