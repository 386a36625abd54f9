/*-------------------------------------------------------------------------
 *
 * scope.c
 *	  IDs that are counted for each scope of a tag: leaf_next_scoped_id().
 *
 * A scope is the ordinary tag "parent:scope", which its first draw creates.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "catalog/tag_acl.h"
#include "column/scope.h"
#include "runtime/compat.h"
#include "segment/nextid.h"
#include "segment/tag.h"

PG_FUNCTION_INFO_V1(leaf_next_scoped_id);

/* A text value with room for any tag */
typedef union TagName
{
	text		header;
	char		bytes[VARHDRSZ + MAX_TAG_BYTES];
} TagName;

static pg_noinline void
check_length(const text *parent, const ScopeText *scope)
{
	int			length = pg_mbstrlen_with_len(VARDATA_ANY(parent), (int) VARSIZE_ANY_EXHDR(parent)) + 1 +
	pg_mbstrlen_with_len(scope->data, scope->length);

	if (length > MAX_TAG_CHARS)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("scope is too long for tag \"%s\"", tag_from_datum(PointerGetDatum(parent))),
				errdetail("The tag, a colon and the scope have %d characters, and the limit is %d.",
						  length, MAX_TAG_CHARS));
}

static inline void
compose_name(TagName *name, const text *parent, const ScopeText *scope)
{
	Size		parent_length = VARSIZE_ANY_EXHDR(parent);
	Size		length = parent_length + 1 + scope->length;
	char	   *data = name->bytes + VARHDRSZ;

	if (unlikely(length > MAX_TAG_CHARS))
		check_length(parent, scope);

	SET_VARSIZE(name, VARHDRSZ + length);
	memcpy(data, VARDATA_ANY(parent), parent_length);
	data[parent_length] = ':';
	memcpy(data + parent_length + 1, scope->data, scope->length);
}

static void
check_right(const text *parent, const text *name, Oid role)
{
	Oid			caller;
	int			context;

	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(role, context | SECURITY_LOCAL_USERID_CHANGE);
	tag_acl_check_scope(text_to_cstring(parent), text_to_cstring(name));
	SetUserIdAndSecContext(caller, context);
}

static void
create_scope(const char *tag, void *parent)
{
	TagSpec		spec = {.start = 1, .is_scope = true, .parent_length = (int32) VARSIZE_ANY_EXHDR(parent)};

	tag_create_if_missing(tag, &spec);
}

int64
scope_next_id(const text *parent, const ScopeText *scope, Oid role)
{
	TagName		name;

	compose_name(&name, parent, scope);
	check_right(parent, &name.header, role);
	return draw_transient(PointerGetDatum(&name), "leaf_next_scoped_id()", create_scope, unconstify(text *, parent));
}

/* All overloads */
Datum
leaf_next_scoped_id(PG_FUNCTION_ARGS)
{
	const text *parent = tag_of_call(fcinfo);
	ScopeText	scope;

	scope_of_call(fcinfo, &scope);
	PG_RETURN_INT64(scope_next_id(parent, &scope, GetUserId()));
}
