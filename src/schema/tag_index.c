/*-------------------------------------------------------------------------
 *
 * tag_index.c
 *	  Finding the columns that draw from a tag.
 *
 * pg_depend leads to the defaults that call a draw function, but not to those of
 * one tag.  So each backend that asks keeps an index from a tag's hash to the
 * columns that may name it.  The index only has to miss none, since a lookup
 * reads each candidate again and passes over those that have moved on.
 *
 * A table whose relation cache entry is invalidated is indexed again at the next
 * lookup, so altering N tables with a lookup after each takes linear time.  A
 * change of a domain's default invalidates no table, and makes us start afresh.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "runtime/runtime.h"
#include "schema/schema.h"
#include "store/store.h"

/* Stale candidates are cleared out when they could outnumber the others by this. */
#define SPARE_CANDIDATES 1024

typedef struct IndexEntry
{
	uint32		tag_hash;		/* hash key */
	List	   *relids;			/* in step with attnums */
	List	   *attnums;
} IndexEntry;

static MemoryContext index_context;
static HTAB *entries;
static bool index_is_valid;

/* Hashes in the TYPEOID cache of the domains that columns may have */
static List *domain_hashes;

/* Candidates that may still be added before the stale ones are cleared out */
static int64 additions_left;

static uint64 changes_seen;

static void
note_type_change(Datum arg, int cache_id, uint32 hash)
{
	if (hash == 0 || list_member_int(domain_hashes, (int) hash))
		index_is_valid = false;
}

static void
add_candidate(const Column *column)
{
	MemoryContext caller_context;
	IndexEntry *entry;
	uint32		hash;
	bool		found;

	if (column == NULL || column->draw.tag == NULL)
		return;
	hash = tag_name_hash(column->draw.tag);
	entry = hash_search(entries, &hash, HASH_ENTER, &found);
	if (!found)
		entry->relids = entry->attnums = NIL;

	caller_context = MemoryContextSwitchTo(index_context);
	entry->relids = lappend_oid(entry->relids, column->relid);
	entry->attnums = lappend_int(entry->attnums, column->attnum);
	MemoryContextSwitchTo(caller_context);
	additions_left--;
}

/* False if it was being watched already. */
static bool
watch_domain(Oid type)
{
	int			hash = (int) GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(type));
	MemoryContext caller_context;

	if (list_member_int(domain_hashes, hash))
		return false;
	caller_context = MemoryContextSwitchTo(index_context);
	domain_hashes = lappend_int(domain_hashes, hash);
	MemoryContextSwitchTo(caller_context);
	return true;
}

static void
index_table(Oid relid)
{
	List	   *columns = columns_of_table(relid);
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		/*
		 * A new domain may have changed since we read it, and before we
		 * watched.
		 */
		if (column->type >= FirstNormalObjectId && get_typtype(column->type) == TYPTYPE_DOMAIN &&
			watch_domain(column->type))
			column = column_read(relid, column->attnum);
		add_candidate(column);
	}
}

static void
index_uses(LeafFunction function)
{
	List	   *uses = uses_of_function(leaf_function_oid(function));
	ListCell   *cell;

	foreach(cell, uses)
		add_candidate(((const FunctionUse *) lfirst(cell))->column);
}

static void
build_index(void)
{
	HASHCTL		control = {.keysize = sizeof(uint32), .entrysize = sizeof(IndexEntry), .hcxt = index_context};
	List	   *domains;
	ListCell   *cell;

	domain_hashes = NIL;
	MemoryContextReset(index_context);
	entries = hash_create("leaf columns by tag", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	index_is_valid = true;

	domains = all_domains();
	foreach(cell, domains)
		watch_domain(lfirst_oid(cell));

	additions_left = 0;
	index_uses(FUNCTION_NEXT_ID);
	index_uses(FUNCTION_NEXT_KEY);
	additions_left = SPARE_CANDIDATES - additions_left;
}

static void
update_index(void)
{
	static bool updating;		/* stays set if an error interrupts us */
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "leaf column scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	bool		was_interrupted = updating;
	List	   *relids;
	ListCell   *cell;

	if (index_context == NULL)
	{
		index_context = AllocSetContextCreate(TopMemoryContext, "leaf column index", ALLOCSET_DEFAULT_SIZES);
		CacheRegisterSyscacheCallback(TYPEOID, note_type_change, 0);
	}
	AcceptInvalidationMessages();

	updating = true;
	if (!relations_changed_since(&changes_seen, &relids) || was_interrupted || !index_is_valid || additions_left < 0)
		build_index();
	else
	{
		foreach(cell, relids)
			index_table(lfirst_oid(cell));
	}
	updating = false;

	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
}

/* The columns whose default draws from a tag, sorted as by columns_unique() */
List *
columns_on_tag(const char *tag)
{
	uint32		hash = tag_name_hash(tag);
	List	   *columns = NIL;
	IndexEntry *entry;
	ListCell   *relid;
	ListCell   *attnum;
	ListCell   *cell;

	update_index();
	if ((entry = hash_search(entries, &hash, HASH_FIND, NULL)) == NULL)
		return NIL;
	forboth(relid, entry->relids, attnum, entry->attnums)
		columns = columns_add(columns, lfirst_oid(relid), (AttrNumber) lfirst_int(attnum));

	columns = columns_unique(columns);
	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (!draws_from(column, tag))
			columns = foreach_delete_current(columns, cell);
	}
	return columns;
}
