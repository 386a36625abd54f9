/*-------------------------------------------------------------------------
 *
 * assign.c
 *	  The numbering triggers, leaf_assign_number() and leaf_assign_id().
 *
 * A default cannot read the row, so it cannot use the row's tenant or date as a
 * scope.  These triggers can.  Whoever may insert can fire them, and so it is the
 * table's owner who needs the right to draw.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "acl/acl.h"
#include "number/private.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_assign_number);
PG_FUNCTION_INFO_V1(leaf_assign_id);

/* What differs between the two triggers */
typedef struct Numbering
{
	const char *function;
	const char *usage;
	int			min_arguments;
	int64		(*draw) (const TriggerData *trigger, NumberedColumn *column, const ScopeText *scope);
} Numbering;

static void
check_definition(FunctionCallInfo fcinfo, const Numbering *numbering)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_BEFORE(trigger->tg_event) ||
		TRIGGER_FIRED_BY_DELETE(trigger->tg_event) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
		ereport(ERROR,
				errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("%s() must be fired BEFORE INSERT or UPDATE, FOR EACH ROW", numbering->function));

	if (trigger->tg_trigger->tgnargs < numbering->min_arguments)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("trigger \"%s\" on table \"%s\" has too few arguments",
					   trigger->tg_trigger->tgname, RelationGetRelationName(trigger->tg_relation)),
				errhint("Write %s(%s).", numbering->function, numbering->usage));
}

/* Partitions may order their columns differently, so the name is what counts. */
static NamedColumn
find_column(const TriggerData *trigger, const Numbering *numbering, int argument)
{
	Relation	relation = trigger->tg_relation;
	const char *name = trigger->tg_trigger->tgargs[argument];
	int			attnum = attnameAttNum(relation, name, false);
	const FormData_pg_attribute *attribute;

	if (attnum == InvalidAttrNumber)
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of table \"%s\" does not exist", name, RelationGetRelationName(relation)),
				errdetail("Trigger \"%s\" names it.", trigger->tg_trigger->tgname),
				errhint("Write %s(%s). After renaming a column, use CREATE OR REPLACE TRIGGER with the new name.",
						numbering->function, numbering->usage));

	attribute = TupleDescAttr(RelationGetDescr(relation), attnum - 1);
	if (attribute->attgenerated)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				errmsg("trigger \"%s\" cannot use generated column \"%s\"", trigger->tg_trigger->tgname, name),
				errdetail("Generated columns are computed after the trigger has fired."));

	return (NamedColumn) {attnum, attribute->atttypid, getBaseType(attribute->atttypid)};
}

static void
report_wrong_type(const TriggerData *trigger, int argument, Oid type, const char *hint)
{
	ereport(ERROR,
			errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("trigger \"%s\" cannot use column \"%s\" of type %s",
				   trigger->tg_trigger->tgname, trigger->tg_trigger->tgargs[argument], format_type_be(type)),
			errhint("%s", hint));
}

static NumberedColumn *
resolve_arguments(const TriggerData *trigger, const Numbering *numbering)
{
	int			count = trigger->tg_trigger->tgnargs - ARG_SCOPE;
	NumberedColumn *column = palloc0(offsetof(NumberedColumn, scope) + count * sizeof(NamedColumn));
	NamedColumn number = find_column(trigger, numbering, ARG_COLUMN);

	if (number.base_type != INT2OID && number.base_type != INT4OID && number.base_type != INT8OID)
		report_wrong_type(trigger, ARG_COLUMN, number.type, "A number needs a smallint, integer or bigint column.");
	column->number = number;
	column->proposed.isnull = true;

	for (int i = 0; i < count; i++)
	{
		column->scope[i] = find_column(trigger, numbering, ARG_SCOPE + i);
		if (!scope_type_is_supported(column->scope[i].base_type))
			report_wrong_type(trigger, ARG_SCOPE + i, column->scope[i].type,
							  "A scope is a string, an integer, a uuid or a date.");
	}
	column->scope_count = count;
	return column;
}

/* Anyone can write CREATE TRIGGER, for any tag. */
static void
check_owner(const TriggerData *trigger, const char *tag, Oid owner)
{
	if (!tag_acl_entitles(tag, owner))
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for tag \"%s\"", tag),
				errdetail("Trigger \"%s\" draws with the rights of the owner of table \"%s\".",
						  trigger->tg_trigger->tgname, RelationGetRelationName(trigger->tg_relation)),
				errhint("A role that administers tags can allow it with leaf_grant_tag(%s, %s).",
						quote_literal_cstr(tag), quote_literal_cstr(GetUserNameFromId(owner, false))));
}

/* Put the row's scope in column->stored, and return its text or NULL for none. */
static const ScopeText *
read_scope(const TriggerData *trigger, NumberedColumn *column, HeapTuple row)
{
	int			count = column->scope_count;
	ScopeText  *parts = palloc((count + 1) * sizeof(ScopeText));

	column->stored.scope = palloc(count * sizeof(Datum));
	for (int i = 0; i < count; i++)
	{
		bool		isnull;

		column->stored.scope[i] = heap_getattr(row, column->scope[i].attnum, RelationGetDescr(trigger->tg_relation), &isnull);
		if (isnull)
			ereport(ERROR,
					errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("scope must not be null"),
					errdetail("Trigger \"%s\" takes it from column \"%s\".",
							  trigger->tg_trigger->tgname, trigger->tg_trigger->tgargs[ARG_SCOPE + i]));
		scope_to_text(column->scope[i].base_type, column->stored.scope[i], &parts[i]);
	}

	if (count <= 1)
		return count == 1 ? parts : NULL;
	scope_join(parts, count, &parts[count]);
	return &parts[count];
}

/*
 * An ORM that saves a row again writes the null that it never saw replaced.  A new
 * number would change a document that has been issued, and leave a gap.
 */
static bool
keeps_old_number(const TriggerData *trigger, const NumberedColumn *column, Datum *number)
{
	TupleDesc	desc = RelationGetDescr(trigger->tg_relation);
	bool		isnull;

	if (!TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
		return false;

	for (int i = 0; i < column->scope_count; i++)
	{
		const FormData_pg_attribute *attribute = TupleDescAttr(desc, column->scope[i].attnum - 1);
		Datum		old = heap_getattr(trigger->tg_trigtuple, attribute->attnum, desc, &isnull);

		if (isnull || !datum_image_eq(old, column->stored.scope[i], attribute->attbyval, attribute->attlen))
			return false;
	}
	*number = heap_getattr(trigger->tg_trigtuple, column->number.attnum, desc, &isnull);
	return !isnull;
}

/* Nothing after a trigger checks the range of a type or the rules of a domain. */
static Datum
convert_number(int64 number, NumberedColumn *column, MemoryContext context)
{
	NamedColumn target = column->number;
	Datum		value = Int64GetDatum(number);

	if (target.base_type != INT8OID)
		value = DirectFunctionCall1(target.base_type == INT4OID ? int84 : int82, value);
	if (target.type != target.base_type)
		domain_check(value, false, target.type, &column->domain_cache, context);
	return value;
}

static NumberedColumn *
numbered_column(FunctionCallInfo fcinfo, const Numbering *numbering)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext row_context = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		check_definition(fcinfo, numbering);
		fcinfo->flinfo->fn_extra = resolve_arguments(trigger, numbering);
		MemoryContextSwitchTo(row_context);
	}
	return fcinfo->flinfo->fn_extra;
}

/* Most updates draw nothing, and should not lock other partitions. */
static void
find_indexes(const TriggerData *trigger, NumberedColumn *column, MemoryContext context)
{
	MemoryContext row_context = MemoryContextSwitchTo(context);

	list_free_deep(column->stored.indexes);
	column->indexes_are_for_update = TRIGGER_FIRED_BY_UPDATE(trigger->tg_event);
	column->stored.indexes = number_indexes(trigger->tg_trigger, trigger->tg_relation, column->indexes_are_for_update);
	column->knows_indexes = true;
	MemoryContextSwitchTo(row_context);
}

/* An upsert that sets all columns brings the number that we gave in place of its null. */
static bool
needs_number(const TriggerData *trigger, NumberedColumn *column, HeapTuple row)
{
	bool		isnull;
	Datum		value = heap_getattr(row, column->number.attnum, RelationGetDescr(trigger->tg_relation), &isnull);

	if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		column->proposed.isnull = true;
	if (isnull || column->proposed.isnull)
		return isnull;
	return id_from_value(value, column->number.base_type) == id_from_value(column->proposed.value, column->number.base_type);
}

static Datum
assign(FunctionCallInfo fcinfo, const Numbering *numbering)
{
	NumberedColumn *column = numbered_column(fcinfo, numbering);
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;
	bool		is_update = TRIGGER_FIRED_BY_UPDATE(trigger->tg_event);
	HeapTuple	row = is_update ? trigger->tg_newtuple : trigger->tg_trigtuple;
	TupleDesc	desc = RelationGetDescr(trigger->tg_relation);
	const char *tag = trigger->tg_trigger->tgargs[ARG_TAG];
	const ScopeText *scope;
	Datum		value;
	bool		isnull = false;

	if (!needs_number(trigger, column, row))
		return PointerGetDatum(row);

	tag_name_check(tag);
	check_owner(trigger, tag, RelationGetForm(trigger->tg_relation)->relowner);

	scope = read_scope(trigger, column, row);
	if (!keeps_old_number(trigger, column, &value))
	{
		if (!heap_attisnull(row, column->number.attnum, desc))
			return PointerGetDatum(row);
		if (!column->knows_indexes || column->indexes_are_for_update != is_update)
			find_indexes(trigger, column, fcinfo->flinfo->fn_mcxt);
		value = convert_number(numbering->draw(trigger, column, scope), column, fcinfo->flinfo->fn_mcxt);
	}
	if (!is_update)
		column->proposed = (NullableDatum) {.value = value};
	return PointerGetDatum(heap_modify_tuple_by_cols(row, desc, 1, &column->number.attnum, &value, &isnull));
}

static int64
draw_number(const TriggerData *trigger, NumberedColumn *column, const ScopeText *scope)
{
	return gapless_number_for_row(trigger, column, counter_key(trigger->tg_trigger->tgargs[ARG_TAG], scope));
}

/* One row may have to pass over a whole import. */
static int64
draw_id(const TriggerData *trigger, NumberedColumn *column, const ScopeText *scope)
{
	const text *tag = cstring_to_text(trigger->tg_trigger->tgargs[ARG_TAG]);
	MemoryContext attempt = AllocSetContextCreate(CurrentMemoryContext, "leaf scoped ID", ALLOCSET_DEFAULT_SIZES);
	MemoryContext row_context = MemoryContextSwitchTo(attempt);
	int64		id;

	do
	{
		MemoryContextReset(attempt);
		id = scope_next_id(tag, scope, RelationGetForm(trigger->tg_relation)->relowner, &column->stored);
	} while (stored_contains(&column->stored, id));

	MemoryContextSwitchTo(row_context);
	MemoryContextDelete(attempt);
	return id;
}

Datum
leaf_assign_number(PG_FUNCTION_ARGS)
{
	static const Numbering gapless = {"leaf_assign_number", "column, tag [, scope_column ...]", 2, draw_number};

	return assign(fcinfo, &gapless);
}

Datum
leaf_assign_id(PG_FUNCTION_ARGS)
{
	static const Numbering scoped = {"leaf_assign_id", "column, tag, scope_column [, ...]", 3, draw_id};

	return assign(fcinfo, &scoped);
}
