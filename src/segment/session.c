/*-------------------------------------------------------------------------
 *
 * session.c
 *	  What a backend remembers of each tag that it draws from.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "utils/memutils.h"

#include "runtime/compat.h"
#include "segment/buffer_table.h"
#include "segment/session.h"

#define MIN_PRUNE_THRESHOLD 256

/* A tag as it comes in a text datum, without a terminator */
typedef struct TagText
{
	const char *data;
	int			length;
} TagText;

typedef struct HandleSlot
{
	TagText		key;			/* points into the handle */
	Handle	   *handle;
	uint32		hash;
	char		status;
} HandleSlot;

static inline bool
tags_equal(TagText a, TagText b)
{
	return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

#define SH_PREFIX handles
#define SH_ELEMENT_TYPE HandleSlot
#define SH_KEY_TYPE TagText
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).data, (key).length)
#define SH_EQUAL(table, a, b) tags_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static handles_hash *handles;
static uint32 prune_threshold = MIN_PRUNE_THRESHOLD;

/* Has the tag been dropped since this backend drew from it? */
bool
handle_tag_is_gone(const Handle *handle)
{
	Entry	   *entry = directory_find(handle->tag);
	int64		max_id;

	if (entry != NULL)
	{
		directory_unlock(entry);
		return false;
	}
	return alloc_inspect(handle->tag, &max_id) == ROW_MISSING;
}

/*
 * Free the handles of tags that never existed or no longer do.  Waiting until
 * their number has doubled makes the cost for each handle constant.
 */
static void
prune_handles(void)
{
	handles_iterator iterator;
	HandleSlot *slot;

	settings_version++;
	handles_start_iterate(handles, &iterator);
	while ((slot = handles_iterate(handles, &iterator)) != NULL)
	{
		Handle	   *handle = slot->handle;

		if (handle->last_id == NO_ID || handle_tag_is_gone(handle))
		{
			handles_delete_item(handles, slot);
			pfree(handle);
		}
	}
	prune_threshold = Max(handles->members * 2, MIN_PRUNE_THRESHOLD);
}

static pg_noinline Handle *
add_handle(const char *tag)
{
	int			length = (int) strlen(tag);
	Handle	   *handle;
	bool		found;

	if (handles->members >= prune_threshold)
		prune_handles();

	handle = MemoryContextAllocZero(handles->ctx, offsetof(Handle, tag) + length + 1);
	handle->last_id = NO_ID;
	handle->length = length;
	memcpy(handle->tag, tag, length);
	handles_insert(handles, (TagText) {handle->tag, length}, &found)->handle = handle;
	return handle;
}

Handle *
handle_for_tag(Datum tag)
{
	const text *argument = DatumGetTextPP(tag);
	const HandleSlot *slot;

	if (unlikely(handles == NULL))
		handles = handles_create(AllocSetContextCreate(TopMemoryContext, "leaf handles", ALLOCSET_SMALL_SIZES),
								 16, NULL);

	slot = handles_lookup(handles, (TagText) {VARDATA_ANY(argument), (int) VARSIZE_ANY_EXHDR(argument)});
	return likely(slot != NULL) ? slot->handle : add_handle(tag_from_datum(tag));
}
