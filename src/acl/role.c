/*-------------------------------------------------------------------------
 *
 * role.c
 *	  The type leaf_role, with which a grant refers to its role.
 *
 * Like regrole it stores an OID and prints a name.  So a grant follows a renamed
 * role, and does not pass from a dropped role to the next of that name, while dumps
 * and logical replication carry a name that each server looks up for itself.
 *
 * Unlike regrole it accepts the name of a missing role, and then means whichever
 * role has that name.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "acl/private.h"

PG_FUNCTION_INFO_V1(leaf_role_in);
PG_FUNCTION_INFO_V1(leaf_role_out);
PG_FUNCTION_INFO_V1(leaf_role_recv);
PG_FUNCTION_INFO_V1(leaf_role_send);

/* How a dropped role is printed.  No role can have this name. */
#define DROPPED_ROLE "none"

StaticAssertDecl(sizeof(RoleRef) == 68, "leaf_role's INTERNALLENGTH must be the size of RoleRef");

RoleRef *
role_ref_make(const char *name)
{
	RoleRef    *ref = palloc(sizeof(RoleRef));

	ref->name = *DatumGetName(DirectFunctionCall1(namein, CStringGetDatum(name)));
	ref->id = get_role_oid(NameStr(ref->name), true);
	return ref;
}

Oid
role_ref_oid(const RoleRef *ref)
{
	if (!OidIsValid(ref->id))
		return get_role_oid(NameStr(ref->name), true);
	return role_ref_name(ref) != NULL ? ref->id : InvalidOid;
}

const char *
role_ref_name(const RoleRef *ref)
{
	if (OidIsValid(ref->id))
		return GetUserNameFromId(ref->id, true);
	return strcmp(NameStr(ref->name), DROPPED_ROLE) != 0 ? pstrdup(NameStr(ref->name)) : NULL;
}

static const char *
print_role(const RoleRef *ref)
{
	const char *name = role_ref_name(ref);

	return name != NULL ? name : DROPPED_ROLE;
}

Datum
leaf_role_in(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(role_ref_make(PG_GETARG_CSTRING(0)));
}

Datum
leaf_role_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(pstrdup(print_role((const RoleRef *) PG_GETARG_POINTER(0))));
}

Datum
leaf_role_recv(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(role_ref_make(NameStr(*DatumGetName(DirectFunctionCall1(namerecv, PG_GETARG_DATUM(0))))));
}

Datum
leaf_role_send(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(textsend, CStringGetTextDatum(print_role((const RoleRef *) PG_GETARG_POINTER(0))));
}
