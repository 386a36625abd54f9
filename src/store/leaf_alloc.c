/*-------------------------------------------------------------------------
 *
 * leaf_alloc.c
 *	  Reading, locking and advancing the rows of leaf_alloc.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "runtime/runtime.h"
#include "store/store.h"

const TableColumn leaf_alloc_columns[] = {
	{"biz_tag", VARCHAROID},
	{"max_id", INT8OID},
	{"step", INT4OID},
	{"description", InvalidOid},
	{"update_time", TIMESTAMPTZOID},
	{"max_step", INT4OID},
	{"cache", INT4OID},
	{NULL}
};

/* As table_begin(). */
bool
alloc_begin(Table *table, LOCKMODE mode, Blocker *blocker)
{
	if (!table_begin(table, extension_relid("leaf_alloc", false), mode, blocker))
		return false;
	check_table_shape(table->relation, leaf_alloc_columns);
	return true;
}

/* Changes whenever our triggers on the table are disabled or enabled. */
uint64
alloc_triggers_version(Oid relid)
{
	return hash_combine64(trigger_version(relid, "leaf_edit"), trigger_version(relid, "leaf_truncate"));
}

bool
alloc_triggers_always_fire(const Table *table)
{
	bool		edit = trigger_always_fires(table->relation, "leaf_edit");

	return trigger_always_fires(table->relation, "leaf_truncate") && edit;
}

/* Nothing may be reserved while an edit could go unnoticed. */
bool
alloc_restore_triggers(const Table *table, Blocker *blocker)
{
	return trigger_restore(table->relation, "leaf_edit", blocker) &&
		trigger_restore(table->relation, "leaf_truncate", blocker);
}

/* To administer tags is to have these rights.  role_administers_tags() has a cache. */
bool
alloc_is_writable_by(Oid role)
{
	AclMode		needed = ACL_INSERT | ACL_UPDATE | ACL_DELETE;

	return pg_class_aclmask(extension_relid("leaf_alloc", false), role, needed, ACLMASK_ALL) == needed;
}

/* A row's numbers, which its constraints may no longer vouch for. */
TagRow
alloc_read_row(TupleTableSlot *slot)
{
	TagRow		row = {
		.max_id = DatumGetInt64(row_get(slot, Anum_leaf_alloc_max_id)),
		.step = DatumGetInt32(row_get(slot, Anum_leaf_alloc_step)),
		.max_step = DatumGetInt32(row_get(slot, Anum_leaf_alloc_max_step)),
		.cache = DatumGetInt32(row_get(slot, Anum_leaf_alloc_cache)),
	};
	const char *column = row.max_id < 0 ? "max_id" : row.step < 1 ? "step" : row.cache < 1 ? "cache" : NULL;

	if (column != NULL)
		report_altered("leaf_alloc", psprintf("column \"%s\" of tag \"%s\" is out of range", column,
											  TextDatumGetCString(row_get(slot, Anum_leaf_alloc_biz_tag))));
	return row;
}

/* Look at the latest version of a tag's row.  max_id is 0 if it is missing. */
RowState
alloc_inspect(const char *tag, int64 *max_id)
{
	RowState	state = ROW_MISSING;
	Table		table;

	*max_id = 0;
	if (!OidIsValid(extension_relid("leaf_alloc", true)))
		return ROW_MISSING;

	alloc_begin(&table, AccessShareLock, NULL);
	if (lookup_tag(&table, tag))
	{
		*max_id = DatumGetInt64(row_get(table.row, Anum_leaf_alloc_max_id));
		state = row_is_held(&table) || table_is_held(&table) ? ROW_HELD : ROW_SHARED;
	}
	table_end(&table, AccessShareLock);
	return state;
}

bool
tag_exists(const char *tag)
{
	int64		max_id;

	return alloc_inspect(tag, &max_id) != ROW_MISSING;
}

/* Update the row at hand, which must be locked. */
void
alloc_set_max_id(Table *table, int64 max_id)
{
	TupleTableSlot *draft = table_draft_row(table, true);

	row_set(draft, Anum_leaf_alloc_max_id, Int64GetDatum(max_id));
	row_set(draft, Anum_leaf_alloc_update_time, TimestampTzGetDatum(GetCurrentTimestamp()));
	table_store_row(table, draft, true);
}

/*
 * A row below the floor would give IDs that the asker has had.  Skipping to
 * the floor would save this asker alone, and hide the danger from the rest.
 */
static void
check_floor(const char *tag, int64 max_id, int64 floor)
{
	if (max_id < floor)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("tag \"%s\" is behind IDs that this node has already used", tag),
				errdetail("Its max_id is %lld, but the node has reserved IDs below %lld.",
						  (long long) max_id, (long long) floor),
				errhint("In the database that holds the tags, run leaf_advance_tag(%s, %lld), with a higher value if any other node is further ahead, or its IDs will repeat. If the tag was restarted on purpose and they may, run leaf_forget_tag(%s) on the node.",
						quote_literal_cstr(tag), (long long) floor, quote_literal_cstr(tag)));
}

/* The range that a row yields.  The caller must move max_id to its end. */
Reservation
alloc_choose_range(const TagRow *row, const char *tag, const RangeRequest *ask, Stripe stripe)
{
	int64		count = ask->is_block ? ask->wanted : segment_size(ask->wanted, ask->previous, row->step, row->max_step);
	IdRange		range = range_from(Max(row->max_id, ask->at_least), count, stripe);

	check_floor(tag, range.start, ask->floor);

	/* A lower bound may use the tag up, which the next request is told. */
	if ((ask->is_block || ask->at_least <= row->max_id) && range_count(range, stripe) < (ask->is_block ? count : 1))
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("tag \"%s\" is exhausted", tag),
				errdetail("IDs left before the end of bigint: %lld.", (long long) range_count(range, stripe)));
	return (Reservation) {range, row->cache};
}

/* Any wish for a segment is harmless, as the row limits its size. */
void
range_request_check(const RangeRequest *ask)
{
	if (ask->is_block && ask->wanted <= 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("count must be greater than zero"));
}

/* Make a request ask for the segment that follows a history. */
void
range_request_segment(RangeRequest *ask, const Growth *growth)
{
	ask->wanted = growth_wanted(growth, wall_clock_ms(), leaf_segment_duration * INT64CONST(1000));
	ask->previous = growth->size;
}
