/*-------------------------------------------------------------------------
 *
 * scope.c
 *	  IDs that are counted for each scope of a tag.
 *
 * A scope is the ordinary tag "parent:scope", which its first draw creates.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "acl/acl.h"
#include "number/private.h"
#include "segment/segment.h"

typedef struct ScopedDraw
{
	const char *parent;
	Oid			role;
	const StoredNumbers *stored;	/* or NULL */
} ScopedDraw;

static char *
scope_tag(const char *parent, const ScopeText *scope)
{
	StringInfoData tag;

	initStringInfo(&tag);
	appendStringInfoString(&tag, parent);
	appendStringInfoChar(&tag, ':');
	appendBinaryStringInfo(&tag, scope->data, scope->length);

	if (tag.len > MAX_TAG_CHARS && pg_mbstrlen(tag.data) > MAX_TAG_CHARS)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("scope is too long for tag \"%s\"", parent),
				errdetail("The tag, a colon and the scope have %d characters, and the limit is %d.",
						  pg_mbstrlen(tag.data), MAX_TAG_CHARS));
	return tag.data;
}

static void
check_right(const ScopedDraw *draw, const char *tag)
{
	Oid			caller;
	int			context;

	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(draw->role, context | SECURITY_LOCAL_USERID_CHANGE);
	tag_acl_check_scope(draw->parent, tag);
	SetUserIdAndSecContext(caller, context);
}

static void
create_scope(const char *tag, void *arg)
{
	const ScopedDraw *draw = arg;
	int64		highest = draw->stored != NULL ? stored_highest(draw->stored, 0) : 0;
	TagSpec		spec = {.start = id_past(highest), .is_scope = true, .parent_length = (int32) strlen(draw->parent)};

	/* If another has just made the tag, it need not be as a scope. */
	if (!tag_create_if_missing(tag, &spec))
		check_right(draw, tag);

	/* Nor need it start where we asked, which an allocator does not either. */
	if (highest > 0)
		tag_skip_past(tag, highest);
}

int64
scope_next_id(const text *parent, const ScopeText *scope, Oid role, const StoredNumbers *stored)
{
	ScopedDraw	draw = {tag_from_datum(PointerGetDatum(parent)), role, stored};
	const char *tag = scope_tag(draw.parent, scope);

	check_right(&draw, tag);
	return draw_transient(CStringGetTextDatum(tag), "leaf_next_scoped_id()", create_scope, &draw);
}

SessionTag *
scope_session_tag(const text *parent, const ScopeText *scope)
{
	return session_tag_get_transient(CStringGetTextDatum(scope_tag(text_to_cstring(parent), scope)));
}
