/*-------------------------------------------------------------------------
 *
 * leave.c
 *	  leaf_leave(): giving a copy of a node tags of its own.
 *
 * The allocator is not asked, as it belongs to the original and may be out of reach.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "attach/private.h"
#include "cluster/cluster.h"

PG_FUNCTION_INFO_V1(leaf_leave);

static TransactionId leaving_xid;

/* No rollback brings the mark back, so it stays until the commit is all but certain. */
static void
clear_mark(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT && TransactionIdIsCurrentTransactionId(leaving_xid))
		mark_write(false);
}

static void
clear_mark_at_commit(void)
{
	if (!TransactionIdIsValid(leaving_xid))
		RegisterXactCallback(clear_mark, NULL);
	leaving_xid = GetTopTransactionId();
}

Datum
leaf_leave(PG_FUNCTION_ARGS)
{
	List	   *handovers;
	ListCell   *cell;

	change_prepare(fcinfo, "leaf_leave()");
	if (cluster_role() == CLUSTER_ALLOCATOR)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("an allocator cannot leave"),
				errhint("Call leaf_leave() in a copy of a node. A copy of an allocator needs nothing."));
	change_adopt_setting("leaf.allocator", "");
	handovers = handover_read_columns();

	change_begin();
	handovers = handover_complete(handovers);
	foreach(cell, handovers)
	{
		Handover   *handover = lfirst(cell);

		handover->found = handover_accept(handover);
		change_report_tag(fcinfo, handover);
	}
	change_store_setting(fcinfo, "leaf.allocator", "");
	clear_mark_at_commit();
	mark_finish_change();

	ereport(WARNING,
			errmsg("other servers will hand out the same IDs as this database"),
			errdetail("It now draws from tags of its own, so its new rows must never meet theirs."));
	return (Datum) 0;
}
