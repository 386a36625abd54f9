/*-------------------------------------------------------------------------
 *
 * trigger.c
 *	  Applying edits of leaf_alloc to the buffered IDs.
 *
 * The trigger discards a tag's buffers at the moment of the edit, not at its
 * commit.  Discarding is always safe, and the editor's row lock holds back the
 * next reservation until the edit's fate is known.  So neither a rollback nor a
 * prepared transaction needs any care here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "commands/trigger.h"
#include "common/int.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "request/request.h"
#include "segment/private.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_alloc_edited);

/* The columns of a row that bear on its buffers */
typedef struct EditedRow
{
	const char *tag;
	int64		max_id;
	int32		cache;
} EditedRow;

/* The tag whose max_id leaf_restart_tag() is setting, or NULL */
static const char *restarting;

/* False if a column is null, which its constraint is about to refuse. */
static bool
read_row(HeapTuple tuple, TupleDesc desc, EditedRow *row)
{
	bool		nulls[3];
	Datum		tag = heap_getattr(tuple, Anum_leaf_alloc_biz_tag, desc, &nulls[0]);
	Datum		max_id = heap_getattr(tuple, Anum_leaf_alloc_max_id, desc, &nulls[1]);
	Datum		cache = heap_getattr(tuple, Anum_leaf_alloc_cache, desc, &nulls[2]);

	if (nulls[0] || nulls[1] || nulls[2])
		return false;
	*row = (EditedRow) {TextDatumGetCString(tag), DatumGetInt64(max_id), DatumGetInt32(cache)};
	return true;
}

/*
 * The max_id that an update other than a restart should store.
 *
 * A rollback to a savepoint may have left the old value below IDs that this
 * transaction has drawn.  It is too late to repair the row, as the statement
 * has read it, so the shortfall is added to the new value.  That is exact for
 * "max_id + n", and leaves a gap after an assignment of a constant.
 */
static int64
checked_max_id(const EditedRow *old, const EditedRow *new)
{
	int64		shortfall = Max(private_high_water(old->tag) - old->max_id, 0);
	int64		max_id;

	/* A subscriber may be ahead of its publisher, and stays there. */
	if (new->max_id < old->max_id && SessionReplicationRole != SESSION_REPLICATION_ROLE_REPLICA)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot lower max_id of tag \"%s\" from %lld to %lld",
					   old->tag, (long long) old->max_id, (long long) new->max_id),
				errdetail("IDs below max_id may have been handed out."),
				errhint("Use leaf_restart_tag() if they may be handed out again."));

	/* Replication assigns only constants. */
	if (applying_replicated_change())
		return Max(new->max_id, old->max_id + shortfall);
	if (pg_add_s64_overflow(Max(new->max_id, old->max_id), shortfall, &max_id))
		return PG_INT64_MAX;
	return max_id;
}

/*
 * The age of a row's version tells whether the tag has yet to skip after a
 * failover.  The new version will seem to have done so, so its max_id must be at
 * least this.  A node's rows are floors.
 */
static int64
max_id_owed(const TriggerData *trigger, const EditedRow *old)
{
	TagRow		row;

	if (!timeline_row_must_skip(HeapTupleHeaderGetXmin(trigger->tg_trigtuple->t_data)) || tags_are_remote(leaf_refill_timeout))
		return 0;
	row = alloc_read_row(trigger->tg_trigslot);
	return max_id_after_skip(old->tag, &row);
}

static HeapTuple
stamp_row(HeapTuple tuple, TupleDesc desc, int64 max_id)
{
	int			columns[] = {Anum_leaf_alloc_max_id, Anum_leaf_alloc_update_time};
	Datum		values[] = {Int64GetDatum(max_id), TimestampTzGetDatum(GetCurrentTimestamp())};
	bool		nulls[] = {false, false};

	return heap_modify_tuple_by_cols(tuple, desc, lengthof(columns), columns, values, nulls);
}

/* A peer's row says nothing of IDs that are ours by stripe, or from an allocator. */
static void
discard_for_edit(const char *tag)
{
	if (!applying_replicated_change() || (cluster_increment() == 1 && !cluster_has_allocator()))
		edit_discard_tag(tag);
}

static HeapTuple
before_update(const TriggerData *trigger, const EditedRow *old)
{
	TupleDesc	desc = RelationGetDescr(trigger->tg_relation);
	bool		is_restart = restarting != NULL && strcmp(restarting, old->tag) == 0;
	EditedRow	new;

	/* Even the same value counts: the next ID must be at least that. */
	bool		assigns_max_id = bms_is_member(Anum_leaf_alloc_max_id - FirstLowInvalidHeapAttributeNumber,
											   trigger->tg_updatedcols);

	if (!read_row(trigger->tg_newtuple, desc, &new))
		return trigger->tg_newtuple;
	if (!is_restart)
	{
		int64		checked = checked_max_id(old, &new);
		int64		owed = max_id_owed(trigger, old);

		new.max_id = Max(checked, owed);
	}

	if (is_restart || strcmp(old->tag, new.tag) != 0)
	{
		edit_forget_tag(old->tag);
		edit_reset_new_tag(new.tag);
		if (!is_restart)
		{
			private_rename(old->tag, new.tag);
			tag_acl_renamed(old->tag, new.tag);
		}
	}
	else if (assigns_max_id || new.max_id != old->max_id || new.cache != old->cache)
		discard_for_edit(old->tag);
	return stamp_row(trigger->tg_newtuple, desc, new.max_id);
}

/* NULL if logical replication or a dump has brought a tag that we have already. */
static HeapTuple
before_insert(const TriggerData *trigger, const EditedRow *new)
{
	const char *tag = new->tag;

	timeline_note_fork();

	/* Locking the row makes the failover skip that a merge would hide. */
	if ((applying_replicated_change() || loading_dump()) && tag_lock(tag) >= 0)
	{
		merge_insert(trigger, Anum_leaf_alloc_max_id);
		discard_for_edit(tag);
		return NULL;
	}
	edit_reset_new_tag(tag);
	return trigger->tg_trigtuple;
}

/* Fires before each row's insert, update and delete, and before truncation. */
Datum
leaf_alloc_edited(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;
	EditedRow	row;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "leaf_alloc_edited must be called as a trigger");
	check_table_shape(trigger->tg_relation, leaf_alloc_columns);

	if (TRIGGER_FIRED_BY_TRUNCATE(trigger->tg_event))
	{
		edit_forget_all_tags();
		tag_acl_truncated();
	}
	else if (read_row(trigger->tg_trigtuple, RelationGetDescr(trigger->tg_relation), &row))
	{
		merge_note_trigger(trigger);
		if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
			return PointerGetDatum(before_update(trigger, &row));
		if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
			return PointerGetDatum(before_insert(trigger, &row));
		edit_forget_tag(row.tag);
		tag_acl_dropped(row.tag);
	}
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple : trigger->tg_trigtuple);
}

/* While a tag is named here, an update may lower its max_id. */
void
edit_allow_restart(const char *tag)
{
	restarting = tag;
}
