/*-------------------------------------------------------------------------
 *
 * join_tags.c
 *	  Handing tags from one source to another.
 *
 * A join hands this database's tags to an allocator, and a leave hands them to
 * itself.  Either way the new source must get above every trace of an ID: rows of
 * leaf_alloc, floors, and what the columns hold.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "acl/acl.h"
#include "attach/private.h"
#include "key/key.h"
#include "schema/schema.h"
#include "segment/segment.h"

/* Of the entries for one tag, the first gives the sizes. */
typedef enum Origin
{
	FROM_STORE,
	FROM_COLUMNS,
	FROM_DEFAULTS,
} Origin;

typedef struct Entry
{
	Handover	handover;
	Origin		origin;
} Entry;

static Handover *
make_entry(const char *tag, TagSpec spec, Origin origin)
{
	Entry	   *entry = palloc(sizeof(Entry));

	*entry = (Entry) {{.tag = tag, .row = {spec.start, spec.step, spec.max_step, 1}}, origin};
	return &entry->handover;
}

static int
compare_entries(const ListCell *a, const ListCell *b)
{
	const Entry *first = lfirst(a);
	const Entry *second = lfirst(b);
	int			order = strcmp(first->handover.tag, second->handover.tag);

	return order != 0 ? order : (int) first->origin - (int) second->origin;
}

/* One entry for each tag, in the order in which tags are locked */
static List *
merge_entries(List *entries)
{
	List	   *merged = NIL;
	ListCell   *cell;

	list_sort(entries, compare_entries);
	foreach(cell, entries)
	{
		Handover   *next = lfirst(cell);
		Handover   *last = merged != NIL ? llast(merged) : NULL;

		if (last == NULL || strcmp(last->tag, next->tag) != 0)
			merged = lappend(merged, next);
		else
		{
			last->row.max_id = Max(last->row.max_id, next->row.max_id);
			last->floor = Max(last->floor, next->floor);
			last->parent = last->parent != NULL ? last->parent : next->parent;
			last->is_closed |= next->is_closed;
		}
	}
	return merged;
}

/* The tags that columns name and may raise.  This may scan tables, so it comes before any lock. */
List *
handover_read_columns(void)
{
	List	   *entries = NIL;
	List	   *columns = columns_with_defaults();
	List	   *uses = scoped_id_uses();
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);
		const char *tag = column->draw.tag;

		if (tag != NULL && tag_name_is_valid(tag) && column_may_raise_tag(column))
			entries = lappend(entries, make_entry(tag, (TagSpec) {0}, FROM_COLUMNS));
	}

	entries = merge_entries(entries);
	foreach(cell, entries)
	{
		const char *tag = ((const Handover *) lfirst(cell))->tag;

		columns = columns_that_may_raise(columns_on_tag(tag));
		lfirst(cell) = make_entry(tag, tag_spec_for(columns, columns_highest_stored(columns)), FROM_COLUMNS);
	}

	/* A node has no other trace of a parent whose scopes it has yet to use. */
	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);

		if (use->tag != NULL && tag_name_is_valid(use->tag) && tag_acl_entitles(use->tag, use->column->relowner))
			entries = lappend(entries, make_entry(use->tag, tag_spec_for(list_make1(use->column), NO_HIGHEST_ID), FROM_COLUMNS));
	}
	return entries;
}

static int64
number_at(HeapTuple tuple, int column)
{
	bool		isnull;
	Datum		value = SPI_getbinval(tuple, SPI_tuptable->tupdesc, column, &isnull);

	return isnull ? 0 : DatumGetInt64(value);
}

/* Each tag that has a row or a floor, and each scope and its parent: a node knows those from leaf_grant. */
static List *
read_store(void)
{
	MemoryContext caller_context = CurrentMemoryContext;
	const char *schema = extension_schema_name();
	TagSpec		defaults = tag_spec_for(NIL, NO_HIGHEST_ID);
	List	   *entries = NIL;

	SPI_connect();
	if (SPI_execute(psprintf("WITH rule AS (SELECT * FROM %s.leaf_grant WHERE grantee = 'public'),"
							 " scoped (biz_tag) AS (SELECT DISTINCT unnest(ARRAY[biz_tag, parent]) FROM rule WHERE parent IS NOT NULL)"
							 " SELECT biz_tag, parent, (NOT granted)::int::int8, floor_id, max_id, step::int8, max_step::int8, cache::int8"
							 " FROM %s.leaf_alloc FULL JOIN %s.leaf_floor USING (biz_tag)"
							 " FULL JOIN scoped USING (biz_tag) LEFT JOIN rule USING (biz_tag)",
							 schema, schema, schema), false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not read the tags");

	MemoryContextSwitchTo(caller_context);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		HeapTuple	tuple = SPI_tuptable->vals[i];
		TagRow		row = {number_at(tuple, 5), (int32) number_at(tuple, 6), (int32) number_at(tuple, 7), (int32) number_at(tuple, 8)};
		Handover   *entry = make_entry(SPI_getvalue(tuple, SPI_tuptable->tupdesc, 1), defaults,
									   row.step > 0 ? FROM_STORE : FROM_DEFAULTS);

		if (row.step > 0)
			entry->row = row;
		entry->parent = SPI_getvalue(tuple, SPI_tuptable->tupdesc, 2);
		entry->is_closed = number_at(tuple, 3) != 0;
		entry->floor = number_at(tuple, 4);
		entry->row.max_id = Max(entry->row.max_id, entry->floor);
		entries = lappend(entries, entry);
	}
	SPI_finish();
	return entries;
}

/*
 * Add what leaf's own tables and the buffers say, once nothing can change that.
 * The buffered IDs are dropped: they are the old source's.
 */
List *
handover_complete(List *of_columns)
{
	List	   *handovers = merge_entries(list_concat(read_store(), of_columns));
	ListCell   *cell;

	foreach(cell, handovers)
	{
		Handover   *handover = lfirst(cell);
		TagBuffer  *buffer = buffer_find(handover->tag);

		if (buffer == NULL)
			continue;
		handover->row.max_id = Max(handover->row.max_id, buffer->floor);
		buffer_discard(buffer);
		buffer_unlock(buffer);
	}
	return handovers;
}

/* Put this database's tag above a handover's IDs, and return its max_id before. */
int64
handover_accept(const Handover *handover)
{
	const TagRow *row = &handover->row;
	TagSpec		spec = {.start = row->max_id, .step = row->step, .max_step = row->max_step};
	int64		found;

	CHECK_FOR_INTERRUPTS();
	if (admin_create_tag(handover->tag, &spec, NULL))
	{
		if (row->cache > 1)
			run_statement(psprintf("UPDATE %s.leaf_alloc SET cache = %d WHERE biz_tag = %s",
								   extension_schema_name(), row->cache, quote_literal_cstr(handover->tag)));
		if (handover->parent != NULL)
			tag_acl_created(handover->tag, InvalidOid, handover->parent);
		else if (handover->is_closed)
			tag_acl_close(handover->tag, NIL);
		return NO_SUCH_TAG;
	}

	/* A tag that is ahead may still have lower IDs in its buffers. */
	found = tag_lock(handover->tag);
	if (tag_lowest_unused(handover->tag) < row->max_id)
		admin_advance_tag(handover->tag, row->max_id);
	return found;
}
