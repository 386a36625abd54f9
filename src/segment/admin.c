/*-------------------------------------------------------------------------
 *
 * admin.c
 *	  The parts of tag administration that cannot be written in SQL.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "request/client.h"
#include "runtime/funcutil.h"
#include "segment/buffer_table.h"
#include "segment/trigger.h"
#include "segment/trigger_owners.h"
#include "segment/xact.h"

PG_FUNCTION_INFO_V1(leaf_begin_admin);
PG_FUNCTION_INFO_V1(leaf_begin_edit);
PG_FUNCTION_INFO_V1(leaf_no_such_tag);
PG_FUNCTION_INFO_V1(leaf_discard);
PG_FUNCTION_INFO_V1(leaf_lowest_buffered);
PG_FUNCTION_INFO_V1(leaf_stripe);
PG_FUNCTION_INFO_V1(leaf_restart_tag);

static void
check_administrator(void)
{
	AclMode		needed = ACL_INSERT | ACL_UPDATE | ACL_DELETE;

	if (pg_class_aclmask(extension_relid("leaf_alloc", false), GetUserId(), needed, ACLMASK_ALL) != needed)
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to administer tags"),
				errdetail("That takes the database's owner, or INSERT, UPDATE and DELETE on leaf_alloc."));
}

/* Afterwards max_id is above all that this transaction has drawn. */
static bool
begin_admin(bool node_ok)
{
	bool		remote;

	check_administrator();
	if (XactReadOnly)
		ereport(ERROR,
				errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot administer tags in a read-only transaction"));

	remote = tags_are_remote(leaf_refill_timeout);
	if (remote && !node_ok)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot administer tags in a database that uses an allocator"),
				errhint("Tags live in the database that leaf.allocator names. To detach or sync here, leave the allocator first."));

	private_repair_all();
	return remote;
}

static void
begin_edit(bool deleting)
{
	begin_admin(false);
	check_trigger_owners(deleting);
}

Datum
leaf_begin_admin(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(begin_admin(PG_GETARG_BOOL(0)));
}

Datum
leaf_begin_edit(PG_FUNCTION_ARGS)
{
	begin_edit(PG_GETARG_BOOL(0));
	PG_RETURN_VOID();
}

Datum
leaf_no_such_tag(PG_FUNCTION_ARGS)
{
	report_missing_tag(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

Datum
leaf_discard(PG_FUNCTION_ARGS)
{
	check_administrator();
	buffer_table_discard(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

Datum
leaf_lowest_buffered(PG_FUNCTION_ARGS)
{
	const char *tag = tag_from_datum(PG_GETARG_DATUM(0));
	int64		lowest = private_lowest_id(tag);
	TagBuffer  *buffer;

	check_administrator();
	if ((buffer = buffer_find(tag)) != NULL)
	{
		int64		next_id;

		buffer_remaining(buffer, &next_id);
		lowest = Min(Min(lowest, next_id), Min(buffer->lowest_cached, buffer->lowest_pending));
		buffer_unlock(buffer);
	}

	if (lowest == NO_ID)
		PG_RETURN_NULL();
	PG_RETURN_INT64(lowest);
}

Datum
leaf_stripe(PG_FUNCTION_ARGS)
{
	Stripe		stripe = settings_source()->stripe;
	Datum		values[] = {Int32GetDatum(stripe.increment), Int32GetDatum(stripe.offset)};

	return result_row(fcinfo, values, NULL);
}

Datum
leaf_restart_tag(PG_FUNCTION_ARGS)
{
	const char *tag;

	begin_edit(false);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be null", PG_ARGISNULL(0) ? "tag" : "start"));
	if (PG_GETARG_INT64(1) < 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start must be zero or more"));

	tag = tag_from_datum(PG_GETARG_DATUM(0));
	if (!edit_restart_tag(tag, PG_GETARG_INT64(1)))
		report_missing_tag(tag);
	PG_RETURN_VOID();
}
