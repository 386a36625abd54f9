/*-------------------------------------------------------------------------
 *
 * attach_all.c
 *	  leaf_attach_all() and leaf_detach_all().
 *
 * Attach-all is meant to run unattended, after migrations that any role may have
 * written.  So a default that names somebody else's tag never gets its table's
 * owner a grant on that tag, or a say in how far it advances.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "acl/acl.h"
#include "attach/private.h"
#include "cluster/cluster.h"
#include "key/key.h"
#include "request/request.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_attach_all);
PG_FUNCTION_INFO_V1(leaf_detach_all);

static List *
schema_oids(ArrayType *names)
{
	List	   *schemas = NIL;
	Datum	   *elements;
	bool	   *nulls;
	int			count;

	deconstruct_array(names, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		if (nulls[i])
			ereport(ERROR,
					errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("schemas must not contain nulls"));
		schemas = lappend_oid(schemas, get_namespace_oid(NameStr(*DatumGetName(elements[i])), false));
	}
	return schemas;
}

/* Those that have a default, or have lost leaf's */
static List *
candidate_columns(void)
{
	List	   *columns = columns_with_defaults();
	List	   *undone = undone_keys(InvalidOid);
	ListCell   *cell;

	foreach(cell, undone)
		columns = lappend(columns, ((const UndoneKey *) lfirst(cell))->column);
	return columns;
}

/* The candidates in the schemas of the first argument, less the system's and extensions' */
static List *
columns_in_schemas(FunctionCallInfo fcinfo)
{
	List	   *schemas = PG_ARGISNULL(0) ? NIL : schema_oids(PG_GETARG_ARRAYTYPE_P(0));
	Oid			information_schema = get_namespace_oid("information_schema", true);
	List	   *all = candidate_columns();
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, all)
	{
		Column	   *column = lfirst(cell);

		if ((PG_ARGISNULL(0) || list_member_oid(schemas, column->relnamespace)) &&
			column->relpersistence != RELPERSISTENCE_TEMP &&
			!IsCatalogNamespace(column->relnamespace) && column->relnamespace != information_schema &&
			!OidIsValid(getExtensionOfObject(RelationRelationId, column->relid)))
			columns = lappend(columns, column);
	}
	return columns;
}

/* The sequences in the schemas of the first argument, each in the guise of a column */
static List *
sequences_to_change(FunctionCallInfo fcinfo, bool (*is_wanted) (const UserSequence *sequence))
{
	List	   *schemas = PG_ARGISNULL(0) ? NIL : schema_oids(PG_GETARG_ARRAYTYPE_P(0));
	List	   *all = user_sequences();
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, all)
	{
		const UserSequence *sequence = lfirst(cell);

		if ((PG_ARGISNULL(0) || list_member_oid(schemas, get_rel_namespace(sequence->relid))) && is_wanted(sequence))
		{
			Column	   *column = palloc(sizeof(Column));

			*column = (Column) {.relid = sequence->relid, .relkind = RELKIND_SEQUENCE};
			columns = lappend(columns, column);
		}
	}
	return columns;
}

/* Have the step report on the sequence's column, if it has one.  Returns the sequence. */
static Oid
sequence_of_step(BulkStep *step)
{
	Oid			relid = step->column->relid;
	const UserSequence *sequence = user_sequence_read(relid);

	if (sequence != NULL && sequence->home != NULL)
		step->column = sequence->home;
	return relid;
}

/* A view comes last, since it moves only with a table.  A partition stands for its table. */
static List *
columns_to_change(FunctionCallInfo fcinfo, bool (*is_wanted) (const Column *column))
{
	List	   *all = columns_in_schemas(fcinfo);
	List	   *of_tables = NIL;
	List	   *of_views = NIL;
	ListCell   *cell;

	foreach(cell, all)
	{
		Column	   *column = lfirst(cell);

		if (!is_wanted(column))
			continue;
		if (column->relkind == RELKIND_VIEW)
			of_views = lappend(of_views, column);
		else if (column->relispartition && column_uses_sequence(column))
			of_tables = columns_add_named(of_tables, partition_root(column->relid), column->name);
		else
			of_tables = lappend(of_tables, column);
	}
	return list_concat(columns_unique(of_tables), of_views);
}

static void
check_owner_may_use_tag(const Column *column, const char *tag)
{
	if (tag != NULL && !column_owns_tag(column, tag) &&
		!tag_acl_entitles(tag, column->relowner))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("role %s, which owns the table, is not granted tag \"%s\"",
					   quote_identifier(GetUserNameFromId(column->relowner, false)), tag),
				errhint("Grant it with leaf_grant_tag()."));
}

/* As after ALTER TABLE ... OWNER.  A missing tag is granted when it appears. */
static bool
owner_lacks_grant(const Column *column)
{
	return !tag_acl_entitles(column->draw.tag, column->relowner) && (cluster_has_allocator() || tag_exists(column->draw.tag));
}

/* The default stays.  Its tag must exist, which on a node or a stripe no draw would see to. */
static void
follow_key(BulkStep *step, Attach *attach, Column *column)
{
	if (owner_lacks_grant(column))
		step->detail = "the tag is granted to the table's owner.";
	attach->draw = column->draw;
	attach->columns = list_make1(column);
	attach_prepare_tag(attach, columns_highest_stored(attach->columns));
	if (!attach->dry_run)
		follow_start(column);
	step->outcome = "followed";
}

static void
attach_family(BulkStep *step, Attach *attach, const Column *column)
{
	/* The step learns of the family even if that is then refused. */
	attach_open(attach, column->relid, column->name);
	step->family = attach->columns;
	attach_column(attach);
	if (draws_numbers(&attach->draw) && !attach_all_follows())
		step->detail = "not followed, since Citus refuses triggers: call leaf_sync() after loading rows with their own IDs.";
	step->outcome = "attached";
}

static bool
wants_following(const Column *column)
{
	return column->draw.is_key && column->relkind != RELKIND_VIEW && !column->relispartition &&
		attach_all_follows() && (follow_needs_start(column) || owner_lacks_grant(column));
}

/* NULL unless the column is followed, and has lost leaf's default */
static const UndoneKey *
undone_key_of(const Column *column)
{
	List	   *keys = draws_numbers(&column->draw) ? NIL : undone_keys(column->relid);
	ListCell   *cell;

	foreach(cell, keys)
	{
		const UndoneKey *key = lfirst(cell);

		if (key->column->attnum == column->attnum)
			return key;
	}
	return NULL;
}

/* The trigger still knows the column's tag, but not its layout. */
static void
draw_as_before(BulkStep *step, Attach *attach, const UndoneKey *key)
{
	if (key->tag != NULL)
		attach->draw = (Draw) {.generator = GENERATOR_SEGMENT, .tag = key->tag, .is_key = true};
	else if (attach->draw.generator != GENERATOR_SNOWFLAKE)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("column %s has lost its default of snowflake IDs", column_label(key->column)),
				errhint("Attach it with the generator 'snowflake', and the layout that it had."));
	attach->was_undone = true;
	step->detail = "leaf's default had been undone, and is back.";
}

static bool
wants_attaching(const Column *column)
{
	return column_uses_sequence(column) || wants_following(column) || undone_key_of(column) != NULL;
}

/* Does a column draw from a sequence, in its table or in any partition? */
static bool
table_uses_sequence(Column *column)
{
	List	   *parts = list_make1(column);
	ListCell   *cell;

	if (column->relkind == RELKIND_PARTITIONED_TABLE)
		parts = columns_with_children(parts);
	foreach(cell, parts)
	{
		if (column_uses_sequence(lfirst(cell)))
			return true;
	}
	return false;
}

/*
 * A node cannot tell from its floors whether a tag is new to it, since an attempt
 * that is undone leaves one too.
 */
static bool
is_given_on_node(const Column *column, const char *tag)
{
	if (tag == NULL)
		tag = column_own_tag(column);
	return !column_owns_tag(column, tag) || tag_acl_granted_by_name(tag, column->relowner);
}

/* Somebody may have got there first, so what to do is decided under the lock. */
static void
attach_step(BulkStep *step, const void *arg)
{
	Attach		attach = *(const Attach *) arg;
	Column	   *column = family_open(step->column->relid, step->column->name, attach_lock_mode(&attach));
	const UndoneKey *undone = undone_key_of(column);
	const char *tag = undone != NULL ? undone->tag : column->draw.tag;
	bool		needs_default = undone != NULL || table_uses_sequence(column);
	bool		was_given;

	if (!needs_default && !wants_following(column))
		return;
	check_owner_may_use_tag(column, tag);
	was_given = attach.on_node && is_given_on_node(column, tag);
	if (undone != NULL)
		draw_as_before(step, &attach, undone);
	if (needs_default)
		attach_family(step, &attach, column);
	else
		follow_key(step, &attach, column);

	step->tag = attach.draw.tag;
	if (step->tag != NULL && !attach.dry_run)
		tag_give_to_owners(step->tag, attach.columns, attach.sequence_users, attach.on_node ? !was_given : attach.tag_is_new);
}

static void
confine_step(BulkStep *step, const void *arg)
{
	const Attach *attach = arg;
	Confine		confine = {.on_node = attach->on_node, .is_bulk = true, .dry_run = attach->dry_run};
	const UserSequence *sequence = confine_sequence(sequence_of_step(step), &confine);

	if (sequence == NULL)
		return;
	step->tag = sequence->tag;
	step->outcome = "attached";
	if (!attach->dry_run)
	{
		FormData_pg_sequence options = old_sequence_options(sequence->relid);

		step->detail = psprintf("sequence %s stays between %lld and %lld.", relation_label(sequence->relid),
								(long long) options.seqmin, (long long) options.seqmax);
	}
}

/* A hook that finds nothing to do must not fail, whoever runs it and however. */
Datum
leaf_attach_all(PG_FUNCTION_ARGS)
{
	Attach		attach = {.is_bulk = true};
	List	   *columns;

	attach.draw = attach_read_draw(fcinfo, 1, -1, 2);
	attach.draw.is_key = attach.draw.generator == GENERATOR_SEGMENT;
	check_not_null(fcinfo, 3, "dry_run");
	attach.dry_run = PG_GETARG_BOOL(3);

	if (!keeps_sequence(&attach.draw))
		columns = columns_to_change(fcinfo, wants_attaching);
	else
		columns = blocks_are_wanted() ? sequences_to_change(fcinfo, confine_has_work) : NIL;

	if (columns != NIL)
	{
		admin_check_caller();
		cluster_check_not_citus_worker();
		attach.on_node = attach.dry_run ? tags_are_remote(leaf_refill_timeout) : admin_begin(true);
		check_read_committed("attach or detach a column");
	}
	if (!keeps_sequence(&attach.draw))
		bulk_run(fcinfo, columns, attach_step, &attach, attach.dry_run ? BULK_DRY_RUN : BULK_BATCHES);
	else
	{
		if (columns != NIL && !attach.dry_run)
			block_records_prune();
		bulk_run(fcinfo, columns, confine_step, &attach, attach.dry_run ? BULK_DRY_RUN : BULK_SINGLY);
	}
	if (attach.dry_run && columns != NIL)
		ereport(NOTICE, errmsg("this was a dry run, which has changed nothing"));
	return (Datum) 0;
}

/* A default of leaf_uuidv7() is refused, but the caller must learn that it is left. */
static bool
depends_on_leaf(const Column *column)
{
	List	   *rows;
	ListCell   *cell;

	if (column->draw.generator != GENERATOR_UUIDV7)
		return draws_numbers(&column->draw);

	rows = dependencies_of(column->holder.classId, column->holder.objectId);
	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);

		if (row->refclassid == ProcedureRelationId && row->refobjid == leaf_function_oid(FUNCTION_UUIDV7))
			return true;
	}
	return false;
}

static bool
is_confined(const UserSequence *sequence)
{
	return sequence->confinement != UNCONFINED;
}

static void
detach_step(BulkStep *step, const void *arg)
{
	Detach		detach;
	Oid			sequence;

	if (step->column->relkind == RELKIND_SEQUENCE)
		step->tag = release_sequence(sequence = sequence_of_step(step))->tag;
	else
	{
		step->tag = step->column->draw.tag;
		detach_open(&detach, step->column->relid, step->column->name);
		step->family = detach.columns;
		sequence = detach_column(&detach);
	}
	step->detail = psprintf("draws from sequence %s.", relation_label(sequence));
	step->outcome = "detached";
}

/* They would keep the extension from being dropped.  Those of others' tables stay. */
static void
drop_idle_triggers(FunctionCallInfo fcinfo)
{
	List	   *schemas = PG_ARGISNULL(0) ? NIL : schema_oids(PG_GETARG_ARRAYTYPE_P(0));
	List	   *relids = tables_with_idle_triggers();
	ListCell   *cell;

	foreach(cell, relids)
	{
		Oid			relid = lfirst_oid(cell);

		if ((PG_ARGISNULL(0) || list_member_oid(schemas, get_rel_namespace(relid))) &&
			get_rel_persistence(relid) != RELPERSISTENCE_TEMP && has_privs_of_role(GetUserId(), relation_owner(relid)))
			follow_drop_idle_triggers(relid);
	}
}

/* A node can do no more than release sequences. */
Datum
leaf_detach_all(PG_FUNCTION_ARGS)
{
	List	   *columns = columns_to_change(fcinfo, depends_on_leaf);
	List	   *sequences = sequences_to_change(fcinfo, is_confined);

	admin_begin(columns == NIL && sequences != NIL);
	check_read_committed("attach or detach a column");
	bulk_run(fcinfo, list_concat(columns, sequences), detach_step, NULL, BULK_BATCHES);
	drop_idle_triggers(fcinfo);
	return (Datum) 0;
}
