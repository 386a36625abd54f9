/*-------------------------------------------------------------------------
 *
 * capture.c
 *	  Which of other tools' triggers fire for our own writes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "store/store.h"

/*
 * Is this how a tool such as pg_repack or Slony captures changes?  It would
 * lose writes that we hid from it.  Such a function runs as its owner whoever
 * fires it, so a role that plants one on our table gains nothing by it.
 */
static bool
captures_changes(const Trigger *trigger)
{
	HeapTuple	tuple;
	const FormData_pg_proc *function;
	bool		captures;

	if (!TRIGGER_FOR_ROW(trigger->tgtype) || !TRIGGER_FOR_AFTER(trigger->tgtype) ||
		trigger->tgqual != NULL || trigger->tgdeferrable || trigger->tgoldtable || trigger->tgnewtable)
		return false;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(trigger->tgfoid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", trigger->tgfoid);
	function = (Form_pg_proc) GETSTRUCT(tuple);
	captures = function->prolang == ClanguageId && function->prosecdef && superuser_arg(function->proowner);
	ReleaseSysCache(tuple);
	return captures;
}

/* Let no other kind of trigger fire for a write of ours. */
void
keep_capture_triggers(ResultRelInfo *target)
{
	const TriggerDesc *all = target->ri_TrigDesc;
	TriggerDesc *kept;

	if (all == NULL)
		return;

	kept = palloc0(sizeof(TriggerDesc));
	kept->triggers = all->triggers;
	for (int i = 0; i < all->numtriggers; i++)
	{
		if (captures_changes(&all->triggers[i]))
			kept->triggers[kept->numtriggers++] = all->triggers[i];
	}
	kept->trig_insert_after_row = kept->trig_update_after_row = kept->trig_delete_after_row = true;
	target->ri_TrigDesc = kept->numtriggers > 0 ? kept : NULL;
}
