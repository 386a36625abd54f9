/*-------------------------------------------------------------------------
 *
 * follow_lastval.c
 *	  Making lastval() return one of leaf's IDs.
 *
 * lastval() returns the backend's own last value of the sequence on which it last
 * called nextval().  So we call nextval() on leaf_lastval, and replace that value
 * with setval().  A second setval(), with is_called false, leaves the backend's
 * value alone and hides the ID from others, who can all read the sequence.  It is
 * unlogged, so none of this writes WAL.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "key/private.h"
#include "runtime/runtime.h"
#include "store/store.h"

/* Dropping the extension raises the version. */
static Oid
find_sequence(void)
{
	static Oid	sequence;
	static uint64 version;

	if (version != cache_version)
	{
		sequence = extension_relid("leaf_lastval", false);
		version = cache_version;
	}
	return sequence;
}

static void
set_value(Oid sequence, int64 value, bool is_called)
{
	DirectFunctionCall3(setval3_oid, ObjectIdGetDatum(sequence), Int64GetDatum(value), BoolGetDatum(is_called));
}

void
lastval_set(int64 id)
{
	Oid			sequence;
	Oid			user;
	int			security_context;

	/* A node can fill a temporary table in a read-only transaction. */
	if (XactReadOnly)
		return;

	sequence = find_sequence();
	nextval_internal(sequence, false);

	/* An abort restores the user. */
	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security_context | SECURITY_LOCAL_USERID_CHANGE);
	set_value(sequence, id, true);
	set_value(sequence, 0, false);
	SetUserIdAndSecContext(user, security_context);
}
