/*-------------------------------------------------------------------------
 *
 * trigger.c
 *	  The trigger of leaf_grant.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "acl/private.h"

PG_FUNCTION_INFO_V1(leaf_grant_edited);

static const char *
grantee_of(TupleTableSlot *row)
{
	return NameStr(*DatumGetName(row_get(row, Anum_leaf_grant_grantee)));
}

/* A row that replication or a dump brings replaces the one that is here. */
static void
make_room_for(TupleTableSlot *row)
{
	Table		table;

	if (slot_attisnull(row, Anum_leaf_grant_biz_tag) || slot_attisnull(row, Anum_leaf_grant_grantee) ||
		!grants_begin(&table, RowExclusiveLock, NULL))
		return;
	grants_delete_one(&table, TextDatumGetCString(row_get(row, Anum_leaf_grant_biz_tag)), grantee_of(row));
	table_end(&table, NoLock);
}

/* Has an insert left the role to us, or an update named another grantee? */
static bool
needs_role(const TriggerData *trigger, TupleTableSlot *new)
{
	if (slot_attisnull(new, Anum_leaf_grant_grantee))
		return false;
	return slot_attisnull(new, Anum_leaf_grant_role) ||
		(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) &&
		 strcmp(grantee_of(trigger->tg_trigslot), grantee_of(new)) != 0);
}

static HeapTuple
with_role(const TriggerData *trigger, TupleTableSlot *slot, HeapTuple tuple)
{
	int			column = Anum_leaf_grant_role;
	Datum		role;
	bool		isnull;

	if (!needs_role(trigger, slot))
		return tuple;
	role = PointerGetDatum(role_ref_make(grantee_of(slot)));
	isnull = strcmp(grantee_of(slot), PUBLIC_GRANTEE) == 0;
	return heap_modify_tuple_by_cols(tuple, RelationGetDescr(trigger->tg_relation), 1, &column, &role, &isnull);
}

/* Fires before each row's insert, update and delete. */
Datum
leaf_grant_edited(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) ||
		RelationGetRelid(trigger->tg_relation) != extension_relid("leaf_grant", false))
		elog(ERROR, "leaf_grant_edited must be called as a row trigger on leaf_grant");
	grants_check_shape(trigger->tg_relation);
	CacheInvalidateRelcache(trigger->tg_relation);
	merge_note_trigger(trigger);

	if (TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
		return PointerGetDatum(trigger->tg_trigtuple);
	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
		return PointerGetDatum(with_role(trigger, trigger->tg_newslot, trigger->tg_newtuple));
	if (SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA || loading_dump())
		make_room_for(trigger->tg_trigslot);
	return PointerGetDatum(with_role(trigger, trigger->tg_trigslot, trigger->tg_trigtuple));
}
