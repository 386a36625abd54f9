/*-------------------------------------------------------------------------
 *
 * privileges.c
 *	  leaf_grant_tag() and leaf_revoke_tag().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_grant_tag);
PG_FUNCTION_INFO_V1(leaf_revoke_tag);

/*
 * Check a call and return its tag.  That need not be in leaf_alloc: the tags of
 * counters and of nodes are not, and a key's may be yet to appear.
 */
static const char *
begin_change(FunctionCallInfo fcinfo, const char *function)
{
	const char *tag;

	if (!role_administers_tags(GetUserId()))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to grant or revoke tags"),
				errdetail("That takes a role that administers tags."));
	cluster_check_not_citus_worker();
	PreventCommandIfReadOnly(function);
	check_not_null(fcinfo, 0, "tag");
	check_not_null(fcinfo, 1, "role");

	tag = text_to_cstring(PG_GETARG_TEXT_PP(0));
	tag_name_check(tag);

	if (!cluster_has_allocator() && !tag_exists(tag))
		ereport(NOTICE,
				errmsg("tag \"%s\" is not in leaf_alloc", tag),
				errdetail("The change applies to counters of that name, and to the tag once it exists."));

	tag_acl_restore_trigger();
	return tag;
}

/* A name is no keyword, so the PUBLIC of GRANT is not understood. */
static Oid
find_role(const char *name)
{
	if (strcmp(name, "PUBLIC") == 0 && !OidIsValid(get_role_oid(name, true)))
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role \"%s\" does not exist", name),
				errhint("For every role, write 'public'."));
	return get_role_oid_or_public(name);
}

Datum
leaf_grant_tag(PG_FUNCTION_ARGS)
{
	const char *tag = begin_change(fcinfo, "leaf_grant_tag()");

	tag_acl_grant(tag, find_role(NameStr(*PG_GETARG_NAME(1))));
	PG_RETURN_VOID();
}

Datum
leaf_revoke_tag(PG_FUNCTION_ARGS)
{
	const char *tag = begin_change(fcinfo, "leaf_revoke_tag()");
	const char *role = NameStr(*PG_GETARG_NAME(1));
	bool		is_missing = strcmp(role, PUBLIC_GRANTEE) != 0 && !OidIsValid(get_role_oid(role, true));

	if (!is_missing || !tag_acl_revoke_missing(tag, role))
		tag_acl_revoke(tag, find_role(role));
	PG_RETURN_VOID();
}
