/*-------------------------------------------------------------------------
 *
 * admin.c
 *	  Tag administration, in the caller's transaction and with its rights.
 *
 * These write to leaf_alloc with ordinary SQL, so its triggers and foreign keys
 * apply.  They do not count on our own trigger, which may be disabled.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "acl/acl.h"
#include "request/request.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/private.h"
#include "store/store.h"

#define MAX_DESCRIPTION_CHARS 256

#define WHERE_TAG " WHERE biz_tag OPERATOR(pg_catalog.=) $1"

PG_FUNCTION_INFO_V1(leaf_create_tag);
PG_FUNCTION_INFO_V1(leaf_drop_tag);
PG_FUNCTION_INFO_V1(leaf_advance_tag);
PG_FUNCTION_INFO_V1(leaf_restart_tag);
PG_FUNCTION_INFO_V1(leaf_forget_tag);

void
admin_check_caller(void)
{
	if (!role_administers_tags(GetUserId()))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to administer tags"),
				errdetail("That takes the database's owner, or INSERT, UPDATE and DELETE on leaf_alloc."));
}

/* Afterwards max_id is above all that this transaction has drawn. */
bool
admin_begin(bool node_ok)
{
	bool		remote;

	admin_check_caller();
	cluster_check_not_citus_worker();
	cluster_check_not_stray();
	if (XactReadOnly)
		ereport(ERROR,
				errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot administer tags in a read-only transaction"));

	remote = tags_are_remote(leaf_refill_timeout);
	if (remote && !node_ok)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot administer tags in a database that uses an allocator"),
				errhint("Tags live in the database that leaf.allocator names. To put them above this database's rows, call leaf_join() again."));

	buffers_verify();
	private_repair_all();
	return remote;
}

static void
admin_begin_edit(bool deleting)
{
	admin_begin(false);
	check_trigger_owners(deleting);
}

static void
check_argument(bool ok, const char *complaint)
{
	if (!ok)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg_internal("%s", complaint));
}

/*
 * Run a statement on a tag, and say whether it has touched a row.  An administrator
 * need have no right to read the table, so it is opened as a view of its owner's
 * would open it.  Triggers still run as the caller.
 */
static bool
execute(const char *query, const char *tag, const TagSpec *spec, const char *description)
{
	Oid			types[] = {TEXTOID, INT8OID, INT4OID, INT4OID, TEXTOID};
	Datum		values[] = {
		CStringGetTextDatum(tag), Int64GetDatum(spec->start), Int32GetDatum(spec->step),
		Int32GetDatum(spec->max_step), CStringGetTextDatum(description ? description : "")
	};
	SPIPlanPtr	plan;
	bool		found;

	SPI_connect();
	plan = SPI_prepare(query, lengthof(types), types);
	plan_check_as_role(plan, relation_owner(extension_relid("leaf_alloc", false)));
	if (SPI_execute_plan(plan, values, description ? NULL : "    n", false, 0) < 0)
		elog(ERROR, "could not change leaf_alloc");
	found = SPI_processed > 0;
	SPI_finish();
	return found;
}

bool
admin_create_tag(const char *tag, const TagSpec *spec, const char *description)
{
	admin_begin_edit(false);
	tag_name_check(tag);

	/* Looking first spares a wait for whoever is changing an existing row. */
	return !tag_exists(tag) &&
		execute(psprintf("INSERT INTO %s.leaf_alloc (biz_tag, max_id, step, max_step, description)"
						 " VALUES ($1, $2, $3, %s, $5) ON CONFLICT DO NOTHING",
						 extension_schema_name(), spec->max_step > 0 ? "$4" : "DEFAULT"),
				tag, spec, description);
}

static void
update_max_id(const char *tag, const char *expression, int64 value)
{
	if (!execute(psprintf("UPDATE %s.leaf_alloc SET max_id = %s" WHERE_TAG, extension_schema_name(), expression),
				 tag, &(TagSpec) {.start = value}, NULL))
		report_missing_tag(tag);
}

void
admin_advance_tag(const char *tag, int64 at_least)
{
	admin_begin_edit(false);
	update_max_id(tag, "greatest(max_id, $2)", at_least);
	edit_discard_tag(tag);
	citus_workers_discard_tag(tag);
}

void
admin_restart_tag(const char *tag, int64 start)
{
	admin_begin_edit(false);
	edit_allow_restart(tag);
	PG_TRY();
	{
		update_max_id(tag, "$2", start);
	}
	PG_FINALLY();
	{
		edit_allow_restart(NULL);
	}
	PG_END_TRY();

	edit_forget_tag(tag);
	floor_delete(tag);
	citus_workers_forget_tag(tag);
}

Datum
leaf_create_tag(PG_FUNCTION_ARGS)
{
	const char *tag = PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0));
	const char *description = PG_ARGISNULL(3) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(3));
	bool		if_not_exists = !PG_ARGISNULL(4) && PG_GETARG_BOOL(4);
	TagSpec		spec = {.start = PG_GETARG_INT64(1), .step = PG_GETARG_INT32(2)};

	admin_begin(false);
	check_not_null(fcinfo, 1, "start");
	check_not_null(fcinfo, 2, "step");
	check_argument(spec.start >= 0, "start must be zero or more");
	check_argument(spec.step > 0, "step must be greater than zero");
	check_argument(description == NULL || pg_mbstrlen(description) <= MAX_DESCRIPTION_CHARS,
				   "description must be at most 256 characters long");

	if (!admin_create_tag(tag, &spec, description))
		ereport(if_not_exists ? NOTICE : ERROR,
				errcode(ERRCODE_DUPLICATE_OBJECT),
				if_not_exists ?
				errmsg("tag \"%s\" already exists, skipping", tag) :
				errmsg("tag \"%s\" already exists", tag));
	PG_RETURN_VOID();
}

static void
warn_of_columns(const char *tag)
{
	int			count = list_length(columns_on_tag(tag));

	if (count > 0)
		ereport(WARNING,
				errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg_plural("%d column still draws from tag \"%s\"", "%d columns still draw from tag \"%s\"",
							  count, count, tag),
				errdetail("If the tag is created again, it can repeat IDs that are not stored."),
				errhint("The view leaf_columns lists the columns."));
}

Datum
leaf_drop_tag(PG_FUNCTION_ARGS)
{
	const char *tag;

	admin_begin_edit(true);
	check_not_null(fcinfo, 0, "tag");
	tag = text_to_cstring(PG_GETARG_TEXT_PP(0));

	if (execute(psprintf("DELETE FROM %s.leaf_alloc" WHERE_TAG, extension_schema_name()), tag, &(TagSpec) {0}, NULL))
	{
		edit_forget_tag(tag);
		citus_workers_discard_tag(tag);
		warn_of_columns(tag);
	}
	else if (!PG_ARGISNULL(1) && PG_GETARG_BOOL(1))
		ereport(NOTICE, errmsg("tag \"%s\" does not exist, skipping", tag));
	else
		report_missing_tag(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

/* Check the arguments of a function that takes a tag and an ID. */
static char *
tag_and_id_arguments(FunctionCallInfo fcinfo, const char *id_name)
{
	admin_begin(false);
	check_not_null(fcinfo, 0, "tag");
	check_not_null(fcinfo, 1, id_name);
	check_argument(PG_GETARG_INT64(1) >= 0, psprintf("%s must be zero or more", id_name));
	return tag_from_datum(PG_GETARG_DATUM(0));
}

Datum
leaf_advance_tag(PG_FUNCTION_ARGS)
{
	admin_advance_tag(tag_and_id_arguments(fcinfo, "at_least"), PG_GETARG_INT64(1));
	PG_RETURN_VOID();
}

Datum
leaf_restart_tag(PG_FUNCTION_ARGS)
{
	admin_restart_tag(tag_and_id_arguments(fcinfo, "start"), PG_GETARG_INT64(1));
	PG_RETURN_VOID();
}

/* A standby has its floors in memory only, and may forget them too. */
Datum
leaf_forget_tag(PG_FUNCTION_ARGS)
{
	const char *tag;

	admin_check_caller();
	check_not_null(fcinfo, 0, "tag");
	tag = tag_from_datum(PG_GETARG_DATUM(0));

	if (!RecoveryInProgress())
	{
		PreventCommandIfReadOnly("leaf_forget_tag()");
		floor_delete(tag);
		readings_forget_tag(tag);
	}
	buffer_table_remove(tag);
	PG_RETURN_VOID();
}
