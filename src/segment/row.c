/*-------------------------------------------------------------------------
 *
 * row.c
 *	  Locking and adding a tag's row, with all that must go with that.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "segment/private.h"

/* Where a row must be after a failover.  A stranger's narrow column must not shorten the skip. */
int64
max_id_after_skip(const char *tag, const TagRow *row)
{
	List	   *columns = list_concat(columns_that_may_raise(columns_on_tag(tag)), columns_on_scope(tag));

	return timeline_skipped_max_id(tag, row->max_id, Max(row->step, row->max_step), columns_capacity(columns));
}

/* As row_lock().  A row that has yet to skip after a failover does so now. */
RowLockResult
alloc_lock_row(Table *table, const char *tag, Blocker *blocker)
{
	RowLockResult result = row_lock(table, tag, blocker);
	TagRow		row;

	if (result != ROW_LOCKED || likely(!timeline_row_must_skip(row_xmin(table))))
		return result;

	row = alloc_read_row(table->row);
	alloc_set_max_id(table, max_id_after_skip(tag, &row));
	table_refresh_snapshot(table);
	return row_lock(table, tag, blocker);
}

/*
 * Open leaf_alloc and lock a tag's row, waiting if need be; an error if there
 * is none.  The caller must call table_end().
 */
void
alloc_lock(Table *table, const char *tag)
{
	alloc_begin(table, RowExclusiveLock, NULL);
	if (alloc_lock_row(table, tag, NULL) != ROW_LOCKED)
		report_missing_tag(tag);
}

/* Add a tag that has no row. */
void
alloc_insert(Table *table, const char *tag, const TagSpec *spec)
{
	const char *parent = spec->is_scope ? pnstrdup(tag, spec->parent_length) : NULL;
	TagRow		row = {spec->start, spec->step, spec->max_step, 1};
	TupleTableSlot *draft;

	if (parent != NULL)
	{
		if (!lookup_tag(table, parent))
			report_missing_tag(parent);
		row = alloc_read_row(table->row);
		row.max_id = Max(spec->start, 1);
	}

	timeline_note_fork();
	draft = table_draft_row(table, false);
	row_set(draft, Anum_leaf_alloc_biz_tag, CStringGetTextDatum(tag));
	row_set(draft, Anum_leaf_alloc_max_id, Int64GetDatum(row.max_id));
	row_set(draft, Anum_leaf_alloc_step, Int32GetDatum(row.step));
	if (row.max_step > 0)
		row_set(draft, Anum_leaf_alloc_max_step, Int32GetDatum(row.max_step));
	row_set(draft, Anum_leaf_alloc_cache, Int32GetDatum(row.cache));
	table_store_row(table, draft, false);
	tag_acl_created(tag, spec->grantee, parent);
	table_refresh_snapshot(table);
}

int64
tag_lock(const char *tag)
{
	int64		max_id = -1;
	Table		table;

	alloc_begin(&table, RowExclusiveLock, NULL);

	/* A node's rows are floors, which never skip. */
	if ((tags_are_known_local() ? alloc_lock_row : row_lock) (&table, tag, NULL) == ROW_LOCKED)
		max_id = alloc_read_row(table.row).max_id;
	table_end(&table, NoLock);
	return max_id;
}
