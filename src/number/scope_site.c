/*-------------------------------------------------------------------------
 *
 * scope_site.c
 *	  leaf_next_scoped_id(), and what it remembers for the length of a statement.
 *
 * Printing a scope, checking the right to its tag and finding that tag cost far
 * more than the draw.  So a call that is evaluated for many rows maps each value
 * that it has met straight to its SessionTag.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "number/private.h"
#include "runtime/compat.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_next_scoped_id);

/* A value as it is in memory */
typedef struct Bytes
{
	const char *data;
	int			length;
} Bytes;

typedef struct KnownScope
{
	Bytes		value;
	SessionTag *session_tag;
	uint32		hash;
	char		status;
} KnownScope;

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

#define SH_PREFIX known_scopes
#define SH_ELEMENT_TYPE KnownScope
#define SH_KEY_TYPE Bytes
#define SH_KEY value
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).data, (key).length)
#define SH_EQUAL(table, a, b) bytes_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Kept in fn_extra */
typedef struct ScopeSite
{
	Oid			type;
	int16		type_length;
	bool		type_by_value;
	bool		has_drawn;

	/* The scopes of one parent, good for one role and cache_version */
	MemoryContext context;
	known_scopes_hash *scopes;
	Bytes		parent;
	Oid			role;
	uint64		cache_version;
} ScopeSite;

static pg_noinline ScopeSite *
begin_site(FmgrInfo *flinfo)
{
	ScopeSite  *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(ScopeSite));

	site->type = scope_type_of_call(flinfo);
	get_typlenbyval(site->type, &site->type_length, &site->type_by_value);
	flinfo->fn_extra = site;
	return site;
}

static inline Bytes
text_bytes(const text *value)
{
	return (Bytes) {VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value)};
}

static inline Bytes
scope_bytes(const ScopeSite *site, const Datum *value)
{
	if (site->type_by_value)
		return (Bytes) {(const char *) value, sizeof(Datum)};
	if (site->type_length > 0)
		return (Bytes) {DatumGetPointer(*value), site->type_length};
	return text_bytes(DatumGetTextPP(*value));
}

static Bytes
copy_bytes(MemoryContext context, Bytes bytes)
{
	return (Bytes) {memcpy(MemoryContextAlloc(context, bytes.length), bytes.data, bytes.length), bytes.length};
}

static inline bool
site_is_current(const ScopeSite *site)
{
	return site->scopes != NULL && site->cache_version == cache_version && site->role == GetUserId();
}

static void
reset_site(ScopeSite *site, Bytes parent, MemoryContext site_context)
{
	site->scopes = NULL;
	if (site->context == NULL)
		site->context = AllocSetContextCreate(site_context, "leaf scopes", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(site->context);

	site->parent = copy_bytes(site->context, parent);
	site->role = GetUserId();
	site->cache_version = cache_version;
	site->scopes = known_scopes_create(site->context, 64, NULL);
}

/* The table stays small: SessionTags are limited, and an eviction resets it. */
static void
remember_scope(ScopeSite *site, const FmgrInfo *flinfo, Bytes parent, Bytes value, SessionTag *session_tag)
{
	bool		found;

	if (!site_is_current(site))
		reset_site(site, parent, flinfo->fn_mcxt);
	if (bytes_equal(site->parent, parent))
		known_scopes_insert(site->scopes, copy_bytes(site->context, value), &found)->session_tag = session_tag;
}

static pg_noinline int64
draw_and_remember(ScopeSite *site, const FmgrInfo *flinfo, const text *parent, Datum value)
{
	uint64		version = cache_version;
	ScopeText	scope;
	int64		id;

	scope_to_text(site->type, value, &scope);
	id = scope_next_id(parent, &scope, GetUserId(), NULL);

	/* Most statements draw once.  A change may have undone the check. */
	if (site->has_drawn && version == cache_version && tag_acl_check_lasts(flinfo))
		remember_scope(site, flinfo, text_bytes(parent), scope_bytes(site, &value), scope_session_tag(parent, &scope));
	site->has_drawn = true;
	return id;
}

/* All overloads */
Datum
leaf_next_scoped_id(PG_FUNCTION_ARGS)
{
	const text *parent = tag_of_call(fcinfo);
	Datum		value = scope_of_call(fcinfo);
	ScopeSite  *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL))
		site = begin_site(fcinfo->flinfo);

	if (site_is_current(site) && bytes_equal(site->parent, text_bytes(parent)) &&
		(!XactReadOnly || cluster_has_allocator()))
	{
		const KnownScope *known = known_scopes_lookup(site->scopes, scope_bytes(site, &value));
		int64		id;

		if (known != NULL && draw_again(known->session_tag, &id))
			PG_RETURN_INT64(id);
	}
	PG_RETURN_INT64(draw_and_remember(site, fcinfo->flinfo, parent, value));
}
