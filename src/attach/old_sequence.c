/*-------------------------------------------------------------------------
 *
 * old_sequence.c
 *	  The sequences that attach replaces.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "attach/private.h"
#include "schema/schema.h"

/* Does its default take values straight from a sequence that it names as a regclass? */
bool
column_is_nextval(const Column *column)
{
	const FuncExpr *call = (const FuncExpr *) column->expression;

	return call != NULL && IsA(call, FuncExpr) && call->funcid == F_NEXTVAL &&
		IsA(linitial(call->args), Const) && !linitial_node(Const, call->args)->constisnull;
}

static List *
add_if_sequence(List *sequences, Oid classid, Oid objid)
{
	return classid == RelationRelationId && get_rel_relkind(objid) == RELKIND_SEQUENCE ?
		lappend_oid(sequences, objid) : sequences;
}

static List *
add_sequences_of(List *sequences, const Column *column)
{
	List	   *used = column_uses_sequence(column) ? dependencies_of(column->holder.classId, column->holder.objectId) : NIL;
	List	   *owned = dependents_of(RelationRelationId, column->relid);
	ListCell   *cell;

	foreach(cell, used)
	{
		Form_pg_depend row = lfirst(cell);

		sequences = add_if_sequence(sequences, row->refclassid, row->refobjid);
	}
	foreach(cell, owned)
	{
		Form_pg_depend row = lfirst(cell);

		if (row->refobjsubid == column->attnum)
			sequences = add_if_sequence(sequences, row->classid, row->objid);
	}
	return sequences;
}

/* The OIDs, in order, of the sequences that these columns draw from or own */
List *
sequences_of(const List *columns)
{
	List	   *sequences = NIL;
	ListCell   *cell;

	foreach(cell, columns)
		sequences = add_sequences_of(sequences, lfirst(cell));
	list_sort(sequences, list_oid_cmp);
	list_deduplicate_oid(sequences);
	return sequences;
}

/* The identity column to which a sequence belongs, or NULL */
static Column *
identity_column(Oid sequence)
{
	Oid			relid;
	int32		attnum;

	return sequenceIsOwned(sequence, DEPENDENCY_INTERNAL, &relid, &attnum) ?
		column_read(relid, (AttrNumber) attnum) : NULL;
}

static List *
add_columns_on(List *columns, Oid sequence)
{
	List	   *rows = dependents_of(RelationRelationId, sequence);
	Column	   *column = identity_column(sequence);
	ListCell   *cell;

	if (column != NULL)
		columns = lappend(columns, column);
	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);

		if (row->classid == AttrDefaultRelationId && (column = column_of_default(row->objid)) != NULL &&
			column_is_nextval(column))
			columns = lappend(columns, column);
	}
	return columns;
}

/* The columns that take their values straight from these sequences */
List *
columns_on_sequences(const List *sequences)
{
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, sequences)
		columns = add_columns_on(columns, lfirst_oid(cell));
	return columns;
}

static HeapTuple
copy_catalog_row(int cache_id, Oid sequence)
{
	HeapTuple	tuple = SearchSysCacheCopy1(cache_id, ObjectIdGetDatum(sequence));

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("sequence with OID %u does not exist", sequence));
	return tuple;
}

static Oid
sequence_owner(Oid sequence)
{
	return ((Form_pg_class) GETSTRUCT(copy_catalog_row(RELOID, sequence)))->relowner;
}

/* Lock one of the caller's sequences.  To stop it is to hold nextval off, as ALTER SEQUENCE does. */
void
old_sequence_lock(Oid sequence, bool stop)
{
	if (!has_privs_of_role(GetUserId(), sequence_owner(sequence)))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_SEQUENCE, get_rel_name(sequence));
	LockRelationOid(sequence, stop ? ShareRowExclusiveLock : AccessShareLock);
}

FormData_pg_sequence
old_sequence_options(Oid sequence)
{
	return *(Form_pg_sequence) GETSTRUCT(copy_catalog_row(SEQRELID, sequence));
}

int64
sequence_type_max(const FormData_pg_sequence *options)
{
	return options->seqtypid == INT2OID ? PG_INT16_MAX : options->seqtypid == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
}

/* A maximum that the sequence's or the columns' type implies does not count. */
bool
sequence_has_bounds(const FormData_pg_sequence *options, List *columns)
{
	return options->seqmin != 1 ||
		(options->seqmax < sequence_type_max(options) && options->seqmax < columns_capacity(columns));
}

/*
 * The highest value that a sequence may have handed out.  last_value covers
 * the caches of all connections.  Some clients treat the whole increment after
 * a value as theirs, so that counts as used too.
 */
int64
old_sequence_highest(Oid sequence)
{
	FormData_pg_sequence options = old_sequence_options(sequence);
	List	   *state = run_statement(psprintf("SELECT unnest(ARRAY[last_value, is_called::integer]) FROM %s",
											   relation_label(sequence)));
	int64		last_value = pg_strtoint64(linitial(state));
	bool		is_called = pg_strtoint64(lsecond(state)) != 0;
	int64		highest;

	if (options.seqincrement < 0)
		return Max(options.seqstart, last_value);
	if (!is_called)
		return Max(last_value, 0) - 1;
	return pg_add_s64_overflow(last_value, options.seqincrement - 1, &highest) ? PG_INT64_MAX : highest;
}

bool
old_sequence_is_usable_by(Oid sequence, Oid role)
{
	return has_privs_of_role(role, sequence_owner(sequence)) ||
		pg_class_aclcheck(sequence, role, ACL_USAGE | ACL_UPDATE) == ACLCHECK_OK;
}

/* Its owner, and the grantees that may call nextval, among whom may be ACL_ID_PUBLIC */
List *
old_sequence_users(Oid sequence)
{
	List	   *roles = list_make1_oid(sequence_owner(sequence));
	bool		isnull;
	Datum		datum = SysCacheGetAttr(RELOID, copy_catalog_row(RELOID, sequence), Anum_pg_class_relacl, &isnull);
	const Acl  *acl = isnull ? NULL : DatumGetAclP(datum);

	for (int i = 0; acl != NULL && i < ACL_NUM(acl); i++)
	{
		if (ACLITEM_GET_PRIVS(ACL_DAT(acl)[i]) & (ACL_USAGE | ACL_UPDATE))
			roles = list_append_unique_oid(roles, ACL_DAT(acl)[i].ai_grantee);
	}
	return roles;
}

static void
report_dependents(const char *sequence, const char *detail)
{
	ereport(ERROR,
			errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot replace sequence %s because other objects depend on it", sequence),
			errdetail_internal("%s", detail),
			errhint("Make them stop using the sequence first. Move a domain's default to its columns."));
}

/* Foresee whether old_sequence_drop() would fail once these columns have lost their defaults. */
void
old_sequence_check_dependents(Oid sequence, const List *columns)
{
	List	   *rows = dependents_of(RelationRelationId, sequence);
	ListCell   *cell;

	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);
		ObjectAddress dependent = {row->classid, row->objid, row->objsubid};
		const Column *column = row->classid == AttrDefaultRelationId ? column_of_default(row->objid) : NULL;

		if (row->deptype == DEPENDENCY_NORMAL && (column == NULL || !columns_contain(columns, column)))
			report_dependents(relation_label(sequence),
							  psprintf("One of them is %s.", getObjectDescription(&dependent, false)));
	}
}

/* Drop a sequence, or the identity to which it belongs. */
void
old_sequence_drop(Oid sequence)
{
	MemoryContext caller_context = CurrentMemoryContext;
	const char *label = relation_label(sequence);
	const Column *column = identity_column(sequence);

	/* Not ONLY: from PostgreSQL 17, partitions share their table's identity. */
	const char *statement = column == NULL ? psprintf("DROP SEQUENCE %s", label) :
	psprintf("ALTER TABLE %s ALTER %s DROP IDENTITY", relation_label(column->relid), quote_identifier(column->name));

	PG_TRY();
	{
		run_statement(statement);
	}
	PG_CATCH();
	{
		const ErrorData *error;

		/* The server's own hint is to use CASCADE. */
		if (geterrcode() != ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller_context);
		error = CopyErrorData();
		FlushErrorState();
		report_dependents(label, error->detail != NULL ? error->detail : error->message);
	}
	PG_END_TRY();
}
