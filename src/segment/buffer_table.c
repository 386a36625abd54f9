/*-------------------------------------------------------------------------
 *
 * buffer_table.c
 *	  The shared hash table from a database's tags to their entries.
 *
 * An entry is locked before its hash partition is released, so it cannot be
 * recycled between being found and being used.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "runtime/compat.h"
#include "segment/buffer_table.h"

/*
 * dshash wants keys of one size, and the longest tag is 512 bytes.  So a
 * search points to its tag, while a stored item has it in its entry.
 */
typedef struct DirectoryItem
{
	const char *sought;			/* NULL in a stored item */
	dsa_pointer entry;
} DirectoryItem;

static const char *
item_tag(const DirectoryItem *item)
{
	if (item->sought != NULL)
		return item->sought;
	return shmem_address(((const Entry *) shmem_address(item->entry))->name);
}

static int
compare_items(const void *a, const void *b, size_t size, void *arg)
{
	return strcmp(item_tag(a), item_tag(b));
}

static dshash_hash
hash_item(const void *item, size_t size, void *arg)
{
	const char *tag = item_tag(item);

	return hash_bytes((const unsigned char *) tag, (int) strlen(tag));
}

/* Attach to a table, or create one if the handle is invalid. */
static dshash_table *
open_table(dshash_table_handle handle)
{
	dshash_parameters parameters = {
		.key_size = sizeof(DirectoryItem),
		.entry_size = sizeof(DirectoryItem),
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
directory(void)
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

static Entry *
trade_for_entry_lock(DirectoryItem *item)
{
	Entry	   *entry = shmem_address(item->entry);

	LWLockAcquire(&entry->lock, LW_EXCLUSIVE);
	dshash_release_lock(directory(), item);
	return entry;
}

/* A tag's entry, or NULL. */
Entry *
directory_find(const char *tag)
{
	DirectoryItem key = {.sought = tag};
	DirectoryItem *item = dshash_find(directory(), &key, false);

	return item ? trade_for_entry_lock(item) : NULL;
}

/* A tag's entry, made if there is none. */
Entry *
directory_enter(const char *tag)
{
	Entry	   *entry = directory_find(tag);
	DirectoryItem key = {0};
	DirectoryItem *item;
	bool		found;

	if (entry != NULL)
		return entry;

	/* Allocating first means that a failure leaves no half-made item. */
	entry = entry_create(tag);
	key.entry = entry->self;
	item = dshash_find_or_insert(directory(), &key, &found);
	if (found)
		entry_recycle(entry);
	return trade_for_entry_lock(item);
}

void
directory_discard(const char *tag)
{
	Entry	   *entry = directory_find(tag);

	if (entry != NULL)
	{
		entry_discard(entry);
		directory_unlock(entry);
	}
}

/* Discard a tag's IDs, and forget its floor, growth and statistics too. */
void
directory_remove(const char *tag)
{
	DirectoryItem key = {.sought = tag};
	DirectoryItem *item = dshash_find(directory(), &key, true);

	if (item != NULL)
	{
		entry_recycle(shmem_address(item->entry));
		dshash_delete_entry(directory(), item);
	}
}

static void
empty_table(dshash_table *table)
{
	dshash_seq_status scan;
	const DirectoryItem *item;

	dshash_seq_init(&scan, table, true);
	while ((item = dshash_seq_next(&scan)) != NULL)
	{
		entry_recycle(shmem_address(item->entry));
		dshash_delete_current(&scan);
	}
	dshash_seq_term(&scan);
}

void
directory_remove_all(void)
{
	empty_table(directory());
}

/* Call a function for each entry, which is locked in shared mode. */
void
directory_visit(EntryVisitor visitor, void *arg)
{
	dshash_seq_status scan;
	const DirectoryItem *item;

	dshash_seq_init(&scan, directory(), false);
	while ((item = dshash_seq_next(&scan)) != NULL)
	{
		Entry	   *entry = shmem_address(item->entry);

		LWLockAcquire(&entry->lock, LW_SHARED);
		visitor(entry, arg);
		LWLockRelease(&entry->lock);
	}
	dshash_seq_term(&scan);
}

/* Free the table of a dropped database, if it had one. */
void
directory_destroy(dshash_table_handle handle)
{
	if (DsaPointerIsValid(handle))
	{
		dshash_table *table = open_table(handle);

		empty_table(table);
		dshash_destroy(table);
	}
}
