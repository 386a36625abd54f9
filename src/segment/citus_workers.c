/*-------------------------------------------------------------------------
 *
 * citus_workers.c
 *	  Taking an edit of a coordinator's tag to the buffers of its Citus workers.
 *
 * An allocator cannot reach its nodes, but a coordinator can.  As with its own
 * buffers it does so at once, when the row is locked or known to be high enough:
 * discarding is always safe, and voids a range that is on its way.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "schema/schema.h"
#include "segment/private.h"

PG_FUNCTION_INFO_V1(leaf_discard_buffers);

/* An administrator of tags has no rights on the workers, so Citus's owner makes the call. */
static void
call_on_workers(const char *function, const char *tag)
{
	const char *call;
	SavedUser	caller;
	List	   *failures;

	if (cluster_role() != CLUSTER_CITUS_COORDINATOR || !database_has_served() || !extension_is_updated())
		return;

	call = psprintf("SELECT %s.%s(%s::pg_catalog.text)", extension_schema_name(), function, quote_literal_cstr(tag));
	caller = user_switch(citus_owner());
	failures = run_statement(psprintf("SELECT result FROM run_command_on_workers(%s) WHERE NOT success",
									  quote_literal_cstr(call)));
	user_restore(caller);

	if (failures != NIL)
		ereport(ERROR,
				errcode(ERRCODE_LEAF_UNAVAILABLE),
				errmsg("could not discard the IDs of tag \"%s\" that a Citus worker has buffered", tag),
				errdetail_internal("%s", (const char *) linitial(failures)));
}

void
citus_workers_discard_tag(const char *tag)
{
	call_on_workers("leaf_discard_buffers", tag);
}

/* Their floors would refuse a tag that was restarted. */
void
citus_workers_forget_tag(const char *tag)
{
	call_on_workers("leaf_forget_tag", tag);
}

Datum
leaf_discard_buffers(PG_FUNCTION_ARGS)
{
	buffer_table_discard(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}
