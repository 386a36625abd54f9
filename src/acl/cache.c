/*-------------------------------------------------------------------------
 *
 * cache.c
 *	  What a backend remembers of tags' grants.
 *
 * Every write to leaf_grant invalidates its relation cache entry, through our own
 * code or the table's trigger.  Invalidations are transactional and reach standbys.
 * While that trigger is disabled, or enabled in a way that replication ignores, we
 * trust a row for one statement only.  Altering the trigger is an invalidation too.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "acl/private.h"
#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* With more tags than this, which scopes can bring about, we start afresh. */
#define MAX_CACHED_TAGS 65536

/* The version of rows that must be read again at each use */
#define NO_VERSION 0

typedef struct TagAclSlot
{
	const char *key;			/* points into the acl */
	TagAcl	   *acl;
	uint32		hash;
	char		status;
} TagAclSlot;

#define SH_PREFIX acls
#define SH_ELEMENT_TYPE TagAclSlot
#define SH_KEY_TYPE const char *
#define SH_KEY key
#define SH_HASH_KEY(table, key) tag_name_hash(key)
#define SH_EQUAL(table, a, b) (strcmp(a, b) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Oid			acl_cache_administrator;

static MemoryContext cache_context;
static acls_hash *acls;
static bool cache_is_valid;
static bool has_allocator;		/* as it was when the cache was started */

static Oid	grant_relid;		/* invalid if the extension is gone */
static uint64 rows_version = 1;
static bool edits_are_silent;
static bool answer_was_provisional;

/* Other relations that the cache rests on; during a search, it may be any. */
static List *watched;
static bool watches_all;
static bool searching;
static bool has_searched;

void
tag_acl_forget(void)
{
	if (cache_is_valid)
		cache_version++;
	cache_is_valid = false;
}

void
acl_cache_forget_rows(void)
{
	rows_version++;
	cache_version++;
}

static void
note_relation_change(Oid relid)
{
	if (!cache_is_valid)
		return;
	if (!OidIsValid(relid) || !OidIsValid(grant_relid) || relid == grant_relid || searching || watches_all ||
		list_member_oid(watched, relid))
		tag_acl_forget();
}

/* A change of a domain's default invalidates none of its tables. */
static void
note_catalog_change(Datum arg, int cache_id, uint32 hash)
{
	if (cache_id != TYPEOID || has_searched)
		tag_acl_forget();
}

static void
watch(Oid relid)
{
	MemoryContext caller_context = MemoryContextSwitchTo(cache_context);

	watched = list_append_unique_oid(watched, relid);
	MemoryContextSwitchTo(caller_context);
}

static pg_noinline void
reset_cache(void)
{
	if (cache_context == NULL)
	{
		cache_context = AllocSetContextCreate(TopMemoryContext, "leaf grants", ALLOCSET_SMALL_SIZES);
		on_relation_change(note_relation_change);
		CacheRegisterSyscacheCallback(AUTHOID, note_catalog_change, 0);
		CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, note_catalog_change, 0);
		CacheRegisterSyscacheCallback(DATABASEOID, note_catalog_change, 0);
		CacheRegisterSyscacheCallback(TYPEOID, note_catalog_change, 0);
	}

	tag_acl_forget();
	acls = NULL;
	watched = NIL;
	grant_relid = acl_cache_administrator = InvalidOid;
	edits_are_silent = watches_all = searching = has_searched = false;
	has_allocator = cluster_has_allocator();
	MemoryContextReset(cache_context);

	/* Changes count from here on.  After an error, "acls" stays null. */
	cache_is_valid = true;
	watch(extension_relid("leaf_alloc", true));
	grant_relid = extension_relid("leaf_grant", true);
	acls = acls_create(cache_context, 16, NULL);
}

/*
 * PostgreSQL reads invalidations when it starts a transaction or takes a new lock,
 * and a statement that only draws need do neither.  Even a transaction's first may
 * have waited since, as for an advisory lock.
 */
void
tag_acl_notice_changes(void)
{
	static TimestampTz last_statement;
	static CommandId last_command;
	TimestampTz statement = GetCurrentStatementStartTimestamp();

	AcceptInvalidationMessages();
	if (unlikely(edits_are_silent) && (statement != last_statement || GetCurrentCommandId(false) != last_command))
	{
		last_command = GetCurrentCommandId(false);
		acl_cache_forget_rows();
	}
	last_statement = statement;

	if (unlikely(answer_was_provisional))
	{
		answer_was_provisional = false;
		cache_version++;
	}
	if (unlikely(!cache_is_valid || acls == NULL || acls->members >= MAX_CACHED_TAGS ||
				 has_allocator != cluster_has_allocator()))
		reset_cache();
}

void
acl_cache_begin_search(void)
{
	searching = has_searched = true;
}

void
acl_cache_watch_all(void)
{
	watches_all = has_searched = true;
}

void
acl_cache_end_search(const List *relids)
{
	ListCell   *cell;

	foreach(cell, relids)
		watch(lfirst_oid(cell));
	searching = false;
}

static List *
read_rows(const char *tag)
{
	Table		table;
	List	   *rows;

	if (!grants_begin(&table, AccessShareLock, NULL))
		return NIL;
	edits_are_silent = grants_trigger_state(&table) != TRIGGER_FIRES_ALWAYS;
	rows = grants_read(&table, tag);
	table_end(&table, AccessShareLock);
	return rows;
}

static void
add_parent(TagAcl *acl, const char *parent)
{
	MemoryContext caller_context = MemoryContextSwitchTo(cache_context);

	acl->parents = lappend(acl->parents, pstrdup(parent));
	MemoryContextSwitchTo(caller_context);
}

/* Returns whether a row says if the tag is open. */
static bool
fill_from_rows(TagAcl *acl)
{
	List	   *rows = read_rows(acl->tag);
	bool		is_stated = false;
	ListCell   *cell;

	list_free(acl->roles);
	list_free_deep(acl->parents);
	acl->roles = acl->parents = NIL;
	acl->allowed = InvalidOid;
	acl->own_tables_are_known = false;
	acl->has_rows = rows != NIL;
	acl->is_open = true;

	foreach(cell, rows)
	{
		const GrantRow *row = lfirst(cell);
		Oid			role = row->granted ? role_ref_oid(&row->role) : InvalidOid;

		if (grant_is_public(row))
		{
			is_stated = true;
			acl->is_open = row->granted;
			if (row->parent != NULL)
				add_parent(acl, row->parent);
		}
		else if (OidIsValid(role))
		{
			MemoryContext caller_context = MemoryContextSwitchTo(cache_context);

			acl->roles = lappend_oid(acl->roles, role);
			MemoryContextSwitchTo(caller_context);
		}
	}
	return is_stated;
}

/*
 * A node cannot see how the allocator's tags were made.  So it takes "a:b" for a
 * scope of "a" if it has any row for that.
 */
static void
guess_parents(TagAcl *acl)
{
	for (const char *colon = strchr(acl->tag, ':'); colon != NULL; colon = strchr(colon + 1, ':'))
	{
		const char *prefix = pnstrdup(acl->tag, colon - acl->tag);

		if (acl_cache_get(prefix)->has_rows)
		{
			acl->is_open = false;
			add_parent(acl, prefix);
		}
	}
}

/* Returns whether the result can be kept.  A new scope is not announced. */
static bool
fill(TagAcl *acl)
{
	if (fill_from_rows(acl) || !tag_could_be_scope(acl->tag) || !OidIsValid(grant_relid))
		return true;

	/* The scope may have been made between the two looks. */
	if (tag_exists(acl->tag))
		fill_from_rows(acl);
	else if (has_allocator)
		guess_parents(acl);
	else
		return false;
	return true;
}

static TagAcl *
add_acl(const char *tag)
{
	TagAcl	   *acl = MemoryContextAllocZero(cache_context, offsetof(TagAcl, tag) + strlen(tag) + 1);
	bool		found;

	memcpy(acl->tag, tag, strlen(tag));
	acls_insert(acls, acl->tag, &found)->acl = acl;
	return acl;
}

TagAcl *
acl_cache_get(const char *tag)
{
	const TagAclSlot *slot = acls_lookup(acls, tag);
	TagAcl	   *acl = likely(slot != NULL) ? slot->acl : add_acl(tag);

	if (unlikely(acl->rows_version != rows_version))
	{
		acl->rows_version = fill(acl) ? rows_version : NO_VERSION;
		answer_was_provisional |= acl->rows_version == NO_VERSION;
	}
	return acl;
}
