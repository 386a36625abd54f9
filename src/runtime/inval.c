/*-------------------------------------------------------------------------
 *
 * inval.c
 *	  Hearing of changes to relations.
 *
 * PostgreSQL has ten slots for relation cache callbacks, which all extensions
 * share, and ends the connection when they run out.  So this is our only one.
 *
 * A listener is told at once, and may not read the catalogs.  Whoever needs to
 * do that reads the log of changes later instead.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/inval.h"

#include "runtime/runtime.h"

#define MAX_LISTENERS 16

/* A reader that is further behind than this must start afresh. */
#define LOG_SIZE 1024

uint64		relation_changes = 1;

static RelationListener listeners[MAX_LISTENERS];
static int	listener_count;

/* Change n is at n % LOG_SIZE, if it is not before first_logged. */
static Oid	changed[LOG_SIZE];
static uint64 first_logged = 1;

static void
note_change(Datum arg, Oid relid)
{
	changed[relation_changes++ % LOG_SIZE] = relid;
	if (!OidIsValid(relid))
		first_logged = relation_changes;

	for (int i = 0; i < listener_count; i++)
		listeners[i] (relid);
}

static void
register_callback(void)
{
	static bool registered;

	if (!registered)
		CacheRegisterRelcacheCallback(note_change, 0);
	registered = true;
}

/* Asking again changes nothing. */
void
on_relation_change(RelationListener listener)
{
	for (int i = 0; i < listener_count; i++)
	{
		if (listeners[i] == listener)
			return;
	}
	if (listener_count == MAX_LISTENERS)
		elog(ERROR, "too many listeners for changes to relations");
	register_callback();
	listeners[listener_count++] = listener;
}

/*
 * List the relations that have changed since a reader's position, each once, and
 * move that to the present.  False if any relation may have, as for position 0.
 */
bool
relations_changed_since(uint64 *position, List **relids)
{
	bool		is_known = *position >= first_logged && relation_changes - *position <= LOG_SIZE;

	register_callback();
	*relids = NIL;
	for (uint64 change = *position; is_known && change < relation_changes; change++)
		*relids = lappend_oid(*relids, changed[change % LOG_SIZE]);
	list_sort(*relids, list_oid_cmp);
	list_deduplicate_oid(*relids);

	*position = relation_changes;
	return is_known;
}
