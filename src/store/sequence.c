/*-------------------------------------------------------------------------
 *
 * sequence.c
 *	  The sequences in which leaf keeps single numbers.
 *
 * Unlike a row, a sequence's value outlives a rollback and never halts a logical
 * subscriber that lacks it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "utils/fmgrprotos.h"

#include "store/store.h"

/* Call a sequence function whatever the drawing role's rights; 0 for null. */
static int64
call_sequence_function(PGFunction function, Oid sequence, int64 value)
{
	LOCAL_FCINFO(fcinfo, 2);
	bool		was_read_only = XactReadOnly;
	Oid			user;
	int			context;
	Datum		result;

	InitFunctionCallInfoData(*fcinfo, NULL, 2, InvalidOid, NULL, NULL);
	fcinfo->args[0] = (NullableDatum) {.value = ObjectIdGetDatum(sequence)};
	fcinfo->args[1] = (NullableDatum) {.value = Int64GetDatum(value)};

	/* An abort restores both.  With an allocator, read-only callers may draw. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = RecoveryInProgress();
	result = function(fcinfo);
	XactReadOnly = was_read_only;
	SetUserIdAndSecContext(user, context);

	return fcinfo->isnull ? 0 : DatumGetInt64(result);
}

/* 0 if it has never been written, or if the OID is invalid. */
int64
sequence_read(Oid sequence)
{
	return OidIsValid(sequence) ? call_sequence_function(pg_sequence_last_value, sequence, 0) : 0;
}

/* The write is logged but not flushed. */
void
sequence_write(Oid sequence, int64 value)
{
	call_sequence_function(setval_oid, sequence, value);
}

/*
 * A write is blind, so whoever reads first must keep other writers out.  The
 * sequence's own lock comes first, lest we wait for DROP EXTENSION while
 * holding up a transaction that it waits for.
 */
bool
sequence_lock(Oid sequence, bool wait)
{
	LOCKTAG		tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, sequence, 0);
	LockRelationOid(sequence, RowExclusiveLock);
	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
sequence_unlock(Oid sequence)
{
	UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
}
