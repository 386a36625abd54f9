/*-------------------------------------------------------------------------
 *
 * buffer_table.c
 *	  The shared hash table from a database's tags to their buffers.
 *
 * A buffer is locked before its hash partition is released, so it cannot be
 * recycled between being found and being used.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "runtime/compat.h"
#include "segment/private.h"

static const char *
item_tag(const BufferTableItem *item)
{
	if (item->sought != NULL)
		return item->sought;
	return shmem_address(((const TagBuffer *) shmem_address(item->buffer))->name);
}

static int
compare_items(const void *a, const void *b, size_t size, void *arg)
{
	return strcmp(item_tag(a), item_tag(b));
}

static dshash_hash
hash_item(const void *item, size_t size, void *arg)
{
	return tag_name_hash(item_tag(item));
}

/* Attach to a table, or create one if the handle is invalid. */
static dshash_table *
open_table(dshash_table_handle handle)
{
	dshash_parameters parameters = {
		.key_size = sizeof(BufferTableItem),
		.entry_size = sizeof(BufferTableItem),
		.compare_function = compare_items,
		.hash_function = hash_item,
		.tranche_id = leaf_shared->tranche_id,
		COMPAT_DSHASH_COPY
	};

	if (DsaPointerIsValid(handle))
		return dshash_attach(leaf_area, &parameters, handle, NULL);
	return dshash_create(leaf_area, &parameters, NULL);
}

static dshash_table *
buffer_table(void)
{
	static dshash_table *table;

	if (table == NULL)
	{
		MemoryContext caller_context;

		shmem_attach();
		caller_context = MemoryContextSwitchTo(TopMemoryContext);
		LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
		table = open_table(leaf_database->tags);
		leaf_database->tags = dshash_get_hash_table_handle(table);
		LWLockRelease(&leaf_database->lock);
		MemoryContextSwitchTo(caller_context);
	}
	return table;
}

static TagBuffer *
trade_for_buffer_lock(BufferTableItem *item)
{
	TagBuffer  *buffer = shmem_address(item->buffer);

	LWLockAcquire(&buffer->lock, LW_EXCLUSIVE);
	dshash_release_lock(buffer_table(), item);
	return buffer;
}

/* A tag's buffer, or NULL. */
TagBuffer *
buffer_find(const char *tag)
{
	BufferTableItem key = {.sought = tag};
	BufferTableItem *item = dshash_find(buffer_table(), &key, false);

	return item ? trade_for_buffer_lock(item) : NULL;
}

/* A tag's buffer, made if there is none. */
TagBuffer *
buffer_enter(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	BufferTableItem key = {0};
	BufferTableItem *item;
	bool		found;

	if (buffer != NULL)
		return buffer;

	/* Allocating first means that a failure leaves no half-made item. */
	buffer = buffer_create(tag);
	key.buffer = buffer->self;
	item = dshash_find_or_insert(buffer_table(), &key, &found);
	if (found)
		buffer_recycle(buffer);
	else
		pg_atomic_fetch_add_u64(&leaf_database->buffer_count, 1);
	return trade_for_buffer_lock(item);
}

void
buffer_table_discard(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);

	if (buffer != NULL)
	{
		buffer_discard(buffer);
		buffer_unlock(buffer);
	}
}

/* Discard a tag's IDs, and forget its floor, growth and statistics too. */
void
buffer_table_remove(const char *tag)
{
	BufferTableItem key = {.sought = tag};
	BufferTableItem *item = dshash_find(buffer_table(), &key, true);

	if (item != NULL)
	{
		buffer_recycle(shmem_address(item->buffer));
		dshash_delete_entry(buffer_table(), item);
		pg_atomic_fetch_sub_u64(&leaf_database->buffer_count, 1);
	}
}

/* Remove the buffers that the filter picks, or all, and say how many. */
static int64
remove_where(dshash_table *table, bool (*filter) (TagBuffer *buffer))
{
	dshash_seq_status scan;
	const BufferTableItem *item;
	int64		removed = 0;

	dshash_seq_init(&scan, table, true);
	while ((item = dshash_seq_next(&scan)) != NULL)
	{
		if (filter != NULL && !filter(shmem_address(item->buffer)))
			continue;
		buffer_recycle(shmem_address(item->buffer));
		dshash_delete_current(&scan);
		removed++;
	}
	dshash_seq_term(&scan);
	return removed;
}

static void
remove_ours_where(bool (*filter) (TagBuffer *buffer))
{
	int64		removed = remove_where(buffer_table(), filter);

	pg_atomic_fetch_sub_u64(&leaf_database->buffer_count, removed);
}

void
buffer_table_remove_all(void)
{
	remove_ours_where(NULL);
}

static bool
is_local(TagBuffer *buffer)
{
	return !buffer->is_remote;
}

static bool
discard_if_local(TagBuffer *buffer)
{
	LWLockAcquire(&buffer->lock, LW_EXCLUSIVE);
	if (is_local(buffer))
		buffer_discard(buffer);
	buffer_unlock(buffer);
	return false;
}

/* Discard, or remove, the buffers that come from this database's leaf_alloc. */
void
buffer_table_reset_local(bool forget)
{
	remove_ours_where(forget ? is_local : discard_if_local);
}

/* Call a function for each buffer, which is locked in shared mode. */
void
buffer_table_visit(BufferVisitor visitor, void *arg)
{
	dshash_seq_status scan;
	const BufferTableItem *item;

	dshash_seq_init(&scan, buffer_table(), false);
	while ((item = dshash_seq_next(&scan)) != NULL)
	{
		TagBuffer  *buffer = shmem_address(item->buffer);

		LWLockAcquire(&buffer->lock, LW_SHARED);
		visitor(buffer, arg);
		LWLockRelease(&buffer->lock);
	}
	dshash_seq_term(&scan);
}

typedef struct TagSearch
{
	bool		(*filter) (TagBuffer *buffer);
	List	   *tags;
} TagSearch;

static void
collect_tag(TagBuffer *buffer, void *arg)
{
	TagSearch  *search = arg;

	if (search->filter(buffer))
		search->tags = lappend(search->tags, pstrdup(shmem_address(buffer->name)));
}

/* The tags whose buffers the filter picks. */
List *
buffer_table_tags(bool (*filter) (TagBuffer *buffer))
{
	TagSearch	search = {filter, NIL};

	buffer_table_visit(collect_tag, &search);
	return search.tags;
}

/* Free the table of a dropped database, if it had one. */
void
buffer_table_destroy(dshash_table_handle handle)
{
	if (DsaPointerIsValid(handle))
	{
		dshash_table *table = open_table(handle);

		remove_where(table, NULL);
		dshash_destroy(table);
	}
}
