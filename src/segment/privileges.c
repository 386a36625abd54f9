/*-------------------------------------------------------------------------
 *
 * privileges.c
 *	  leaf_grant_tag(), leaf_revoke_tag(), and the trigger of leaf_grant.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "acl/private.h"
#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "segment/segment.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_grant_tag);
PG_FUNCTION_INFO_V1(leaf_revoke_tag);
PG_FUNCTION_INFO_V1(leaf_grant_edited);

/*
 * Check a call and return its tag.  That need not be in leaf_alloc: the tags of
 * counters and of nodes are not, and a key's may be yet to appear.
 */
static const char *
begin_change(FunctionCallInfo fcinfo, const char *function)
{
	const char *tag;

	if (!role_administers_tags(GetUserId()))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to grant or revoke tags"),
				errdetail("That takes a role that administers tags."));
	PreventCommandIfReadOnly(function);
	check_not_null(fcinfo, 0, "tag");
	check_not_null(fcinfo, 1, "role");

	tag = text_to_cstring(PG_GETARG_TEXT_PP(0));
	tag_name_check(tag);

	if (!settings_have_allocator() && !tag_exists(tag))
		ereport(NOTICE,
				errmsg("tag \"%s\" is not in leaf_alloc", tag),
				errdetail("The change applies to counters of that name, and to the tag once it exists."));

	tag_acl_restore_trigger();
	return tag;
}

/* A name is no keyword, so the PUBLIC of GRANT is not understood. */
static Oid
find_role(const char *name)
{
	if (strcmp(name, "PUBLIC") == 0 && !OidIsValid(get_role_oid(name, true)))
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role \"%s\" does not exist", name),
				errhint("For every role, write 'public'."));
	return get_role_oid_or_public(name);
}

Datum
leaf_grant_tag(PG_FUNCTION_ARGS)
{
	const char *tag = begin_change(fcinfo, "leaf_grant_tag()");
	int64		max_id;

	tag_acl_grant(tag, find_role(NameStr(*PG_GETARG_NAME(1))));

	/* Draws may be waiting for a new tag, whose tables count only from now. */
	if (alloc_inspect(tag, &max_id) == ROW_HELD && tags_are_known_local())
	{
		CommandCounterIncrement();
		tag_skip_past(tag, draw_hooks.highest_before_start(tag));
	}
	PG_RETURN_VOID();
}

Datum
leaf_revoke_tag(PG_FUNCTION_ARGS)
{
	const char *tag = begin_change(fcinfo, "leaf_revoke_tag()");
	const char *role = NameStr(*PG_GETARG_NAME(1));
	bool		is_missing = strcmp(role, PUBLIC_GRANTEE) != 0 && !OidIsValid(get_role_oid(role, true));

	if (!is_missing || !tag_acl_revoke_missing(tag, role))
		tag_acl_revoke(tag, find_role(role));
	PG_RETURN_VOID();
}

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
