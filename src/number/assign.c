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
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "acl/acl.h"
#include "number/number.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_assign_number);
PG_FUNCTION_INFO_V1(leaf_assign_id);

#define ARG_COLUMN			0
#define ARG_TAG				1
#define ARG_SCOPE_COLUMN	2

typedef struct NamedColumn
{
	int			attnum;			/* 0 if the trigger names none */
	Oid			type;
	Oid			base_type;
} NamedColumn;

/* A trigger's arguments, resolved for one table.  Kept in fn_extra. */
typedef struct Assignment
{
	NamedColumn target;
	NamedColumn scope;
	void	   *domain_cache;
} Assignment;

/* What differs between the two triggers */
typedef struct Numbering
{
	const char *function;
	const char *usage;
	int			min_arguments;
	int64		(*draw) (const char *tag, const ScopeText *scope, Oid owner);
} Numbering;

static void
check_definition(FunctionCallInfo fcinfo, const Numbering *numbering)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_BEFORE(trigger->tg_event) ||
		!TRIGGER_FIRED_BY_INSERT(trigger->tg_event) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
		ereport(ERROR,
				errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("%s() must be fired BEFORE INSERT, FOR EACH ROW", numbering->function));

	if (trigger->tg_trigger->tgnargs < numbering->min_arguments || trigger->tg_trigger->tgnargs > ARG_SCOPE_COLUMN + 1)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("trigger \"%s\" on table \"%s\" has the wrong number of arguments",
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

static Assignment *
resolve_arguments(const TriggerData *trigger, const Numbering *numbering, MemoryContext context)
{
	Assignment *assignment = MemoryContextAllocZero(context, sizeof(Assignment));
	NamedColumn target = find_column(trigger, numbering, ARG_COLUMN);

	if (target.base_type != INT2OID && target.base_type != INT4OID && target.base_type != INT8OID)
		report_wrong_type(trigger, ARG_COLUMN, target.type, "A number needs a smallint, integer or bigint column.");
	assignment->target = target;

	if (trigger->tg_trigger->tgnargs > ARG_SCOPE_COLUMN)
	{
		assignment->scope = find_column(trigger, numbering, ARG_SCOPE_COLUMN);
		if (!scope_type_is_supported(assignment->scope.base_type))
			report_wrong_type(trigger, ARG_SCOPE_COLUMN, assignment->scope.type,
							  "A scope is a string, an integer, a uuid or a date.");
	}
	return assignment;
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

static const ScopeText *
read_scope(const TriggerData *trigger, NamedColumn column, ScopeText *scope)
{
	Datum		value;
	bool		isnull;

	if (column.attnum == InvalidAttrNumber)
		return NULL;

	value = heap_getattr(trigger->tg_trigtuple, column.attnum, RelationGetDescr(trigger->tg_relation), &isnull);
	if (isnull)
		ereport(ERROR,
				errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("scope must not be null"),
				errdetail("Trigger \"%s\" takes it from column \"%s\".",
						  trigger->tg_trigger->tgname, trigger->tg_trigger->tgargs[ARG_SCOPE_COLUMN]));
	scope_to_text(column.base_type, value, scope);
	return scope;
}

/* Nothing after a trigger checks the range of a type or the rules of a domain. */
static Datum
convert_number(int64 number, Assignment *assignment, MemoryContext context)
{
	NamedColumn target = assignment->target;
	Datum		value = Int64GetDatum(number);

	if (target.base_type != INT8OID)
		value = DirectFunctionCall1(target.base_type == INT4OID ? int84 : int82, value);
	if (target.type != target.base_type)
		domain_check(value, false, target.type, &assignment->domain_cache, context);
	return value;
}

static Datum
assign(FunctionCallInfo fcinfo, const Numbering *numbering)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;
	FmgrInfo   *flinfo = fcinfo->flinfo;
	Assignment *assignment;
	TupleDesc	desc;
	const char *tag;
	Oid			owner;
	ScopeText	scope;
	Datum		value;
	bool		isnull = false;

	check_definition(fcinfo, numbering);
	if (flinfo->fn_extra == NULL)
		flinfo->fn_extra = resolve_arguments(trigger, numbering, flinfo->fn_mcxt);
	assignment = flinfo->fn_extra;

	desc = RelationGetDescr(trigger->tg_relation);
	if (!heap_attisnull(trigger->tg_trigtuple, assignment->target.attnum, desc))
		return PointerGetDatum(trigger->tg_trigtuple);

	tag = trigger->tg_trigger->tgargs[ARG_TAG];
	owner = RelationGetForm(trigger->tg_relation)->relowner;
	tag_name_check(tag);
	check_owner(trigger, tag, owner);

	value = convert_number(numbering->draw(tag, read_scope(trigger, assignment->scope, &scope), owner),
						   assignment, flinfo->fn_mcxt);
	return PointerGetDatum(heap_modify_tuple_by_cols(trigger->tg_trigtuple, desc, 1,
													 &assignment->target.attnum, &value, &isnull));
}

static int64
draw_number(const char *tag, const ScopeText *scope, Oid owner)
{
	return counter_next(tag, scope);
}

static int64
draw_id(const char *tag, const ScopeText *scope, Oid owner)
{
	return scope_next_id(cstring_to_text(tag), scope, owner);
}

Datum
leaf_assign_number(PG_FUNCTION_ARGS)
{
	static const Numbering gapless = {"leaf_assign_number", "column, tag [, scope_column]", 2, draw_number};

	return assign(fcinfo, &gapless);
}

Datum
leaf_assign_id(PG_FUNCTION_ARGS)
{
	static const Numbering scoped = {"leaf_assign_id", "column, tag, scope_column", 3, draw_id};

	return assign(fcinfo, &scoped);
}
