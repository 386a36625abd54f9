/*-------------------------------------------------------------------------
 *
 * session.c
 *	  What a backend remembers of each tag that it draws from.
 *
 * An ordinary tag is remembered for as long as it exists, for leaf_last_id().
 * A backend can meet millions of scopes, so their tags are transient: only the
 * most recently used are kept.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "port/pg_crc32c.h"
#include "utils/memutils.h"

#include "acl/acl.h"
#include "runtime/compat.h"
#include "runtime/runtime.h"
#include "segment/private.h"

#define MIN_PRUNE_THRESHOLD 256
#define MAX_TRANSIENT_TAGS 8192

/* A tag as it comes in a text datum, without a terminator */
typedef struct TagText
{
	const char *data;
	int			length;
} TagText;

typedef struct SessionTagSlot
{
	TagText		key;			/* points into the session_tag */
	SessionTag *session_tag;
	uint32		hash;
	char		status;
} SessionTagSlot;

static inline bool
tags_equal(TagText a, TagText b)
{
	return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

/* Most processors have an instruction for this, which hash_bytes() cannot match. */
static inline uint32
hash_tag(TagText tag)
{
	pg_crc32c	crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, tag.data, tag.length);
	return crc;
}

#define SH_PREFIX session_tags
#define SH_ELEMENT_TYPE SessionTagSlot
#define SH_KEY_TYPE TagText
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_tag(key)
#define SH_EQUAL(table, a, b) tags_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static session_tags_hash *session_tags;
static uint32 prune_threshold = MIN_PRUNE_THRESHOLD;

/* What session_tag_get_again() last returned; NULL once that is freed */
static SessionTag *latest_tag;

/* Most recently used first */
static dlist_head transient_tags = DLIST_STATIC_INIT(transient_tags);
static uint32 transient_count;

static void
make_ordinary(SessionTag *session_tag)
{
	dlist_delete(&session_tag->recent);
	transient_count--;
	session_tag->is_transient = false;
}

static void
remove_session_tag(SessionTag *session_tag)
{
	if (session_tag->is_transient)
		make_ordinary(session_tag);
	if (session_tag == latest_tag)
		latest_tag = NULL;
	session_tags_delete(session_tags, (TagText) {session_tag->tag, session_tag->length});
	pfree(session_tag);
}

/* Has the tag been dropped since this backend drew from it? */
bool
session_tag_is_gone(const SessionTag *session_tag)
{
	TagBuffer  *buffer = buffer_find(session_tag->tag);

	if (buffer != NULL)
	{
		buffer_unlock(buffer);
		return false;
	}
	return !tag_exists(session_tag->tag);
}

/*
 * Free what we have kept of tags that never existed or no longer do.  Waiting until
 * their number has doubled makes the cost for each SessionTag constant.
 */
static void
prune_session_tags(void)
{
	session_tags_iterator iterator;
	SessionTagSlot *slot;

	cache_version++;
	tag_acl_forget();
	session_tags_start_iterate(session_tags, &iterator);
	while ((slot = session_tags_iterate(session_tags, &iterator)) != NULL)
	{
		SessionTag *session_tag = slot->session_tag;

		if (!session_tag->is_transient && (session_tag->last_id == NO_ID || session_tag_is_gone(session_tag)))
			remove_session_tag(session_tag);
	}
	prune_threshold = Max((session_tags->members - transient_count) * 2, MIN_PRUNE_THRESHOLD);
}

static pg_noinline SessionTag *
add_session_tag(const char *tag)
{
	int			length = (int) strlen(tag);
	SessionTag *session_tag;
	bool		found;

	session_tag = MemoryContextAllocZero(session_tags->ctx, offsetof(SessionTag, tag) + length + 1);
	session_tag->last_id = NO_ID;
	session_tag->length = length;
	memcpy(session_tag->tag, tag, length);
	session_tags_insert(session_tags, (TagText) {session_tag->tag, length}, &found)->session_tag = session_tag;
	return session_tag;
}

/* A pooler must not pass one client's IDs to the next. */
static void
forget_last_ids(void)
{
	session_tags_iterator iterator;
	SessionTagSlot *slot;

	session_tags_start_iterate(session_tags, &iterator);
	while ((slot = session_tags_iterate(session_tags, &iterator)) != NULL)
		slot->session_tag->last_id = NO_ID;
}

static pg_noinline void
create_session_tags(void)
{
	MemoryContext context = AllocSetContextCreate(TopMemoryContext, "leaf session tags", ALLOCSET_SMALL_SIZES);

	session_tags = session_tags_create(context, 16, NULL);
	on_discard_all(forget_last_ids);
}

static inline SessionTag *
find_session_tag(Datum tag)
{
	const text *argument = DatumGetTextPP(tag);
	const SessionTagSlot *slot;

	if (unlikely(session_tags == NULL))
		create_session_tags();

	slot = session_tags_lookup(session_tags, (TagText) {VARDATA_ANY(argument), (int) VARSIZE_ANY_EXHDR(argument)});
	return likely(slot != NULL) ? slot->session_tag : NULL;
}

SessionTag *
session_tag_get(Datum tag)
{
	SessionTag *session_tag = find_session_tag(tag);

	if (unlikely(session_tag == NULL))
	{
		if (session_tags->members - transient_count >= prune_threshold)
			prune_session_tags();
		return add_session_tag(tag_from_datum(tag));
	}
	if (unlikely(session_tag->is_transient))
		make_ordinary(session_tag);
	return session_tag;
}

/* The same, but quicker if the last caller had the same tag. */
SessionTag *
session_tag_get_again(Datum tag)
{
	const text *argument = (const text *) DatumGetPointer(tag);

	if (latest_tag == NULL || !VARATT_IS_4B_U(argument) || VARSIZE(argument) != VARHDRSZ + latest_tag->length ||
		memcmp(VARDATA(argument), latest_tag->tag, latest_tag->length) != 0)
		latest_tag = session_tag_get(tag);
	return latest_tag;
}

/* Half go at once, as every call site must then find its tags again. */
static void
evict_transient_tags(void)
{
	cache_version++;
	while (transient_count > MAX_TRANSIENT_TAGS / 2)
		remove_session_tag(dlist_tail_element(SessionTag, recent, &transient_tags));
}

SessionTag *
session_tag_get_transient(Datum tag)
{
	SessionTag *session_tag = find_session_tag(tag);

	if (unlikely(session_tag == NULL))
	{
		if (transient_count == MAX_TRANSIENT_TAGS)
			evict_transient_tags();
		session_tag = add_session_tag(tag_from_datum(tag));
		session_tag->is_transient = true;
		dlist_push_head(&transient_tags, &session_tag->recent);
		transient_count++;
	}
	else if (session_tag->is_transient)
		dlist_move_head(&transient_tags, &session_tag->recent);
	return session_tag;
}
