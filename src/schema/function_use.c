/*-------------------------------------------------------------------------
 *
 * function_use.c
 *	  Where users' tables call one of the extension's functions.
 *
 * pg_depend knows of every default and trigger that does, anywhere in an
 * expression.  No user's table is locked.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "schema/schema.h"
#include "store/store.h"

/* With named notation it can stand anywhere.  NULL if there is none. */
static Node *
first_argument(const FuncExpr *call)
{
	ListCell   *cell;

	foreach(cell, call->args)
	{
		Node	   *argument = lfirst(cell);
		int			position = IsA(argument, NamedArgExpr) ?
		((NamedArgExpr *) argument)->argnumber : foreach_current_index(cell);

		if (position == 0)
			return argument;
	}
	return NULL;
}

/* NULL unless the first argument is a constant text.  The call may be of any function. */
const char *
tag_in_call(const FuncExpr *call)
{
	Node	   *argument = first_argument(call);

	return argument != NULL && exprType(argument) == TEXTOID ? literal_text(argument) : NULL;
}

static FunctionUse
use_in_default(Column *column, Oid function)
{
	const FuncExpr *call = column != NULL ? (FuncExpr *) column->expression : NULL;
	bool		is_just_call = call != NULL && IsA(call, FuncExpr) && call->funcid == function;

	return (FunctionUse) {column, is_just_call ? tag_in_call(call) : NULL};
}

/* A numbering trigger's arguments begin with a column and a tag. */
static FunctionUse
use_in_trigger(Oid oid, Oid function)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	HeapTuple	tuple = get_catalog_object_by_oid(catalog, Anum_pg_trigger_oid, oid);
	const FormData_pg_trigger *form = HeapTupleIsValid(tuple) ? (Form_pg_trigger) GETSTRUCT(tuple) : NULL;
	FunctionUse use = {0};

	if (form != NULL && form->tgfoid == function && form->tgnargs >= 2)
	{
		bool		isnull;
		const char *arguments = TextDatumGetCString(heap_getattr(tuple, Anum_pg_trigger_tgargs,
																 RelationGetDescr(catalog), &isnull));

		/* Each ends in a zero byte. */
		use = (FunctionUse) {column_named(form->tgrelid, arguments), arguments + strlen(arguments) + 1};
	}
	table_close(catalog, AccessShareLock);
	return use;
}

/* The object is the function itself, or a domain whose default calls it. */
static List *
add_uses(List *uses, Oid function, Oid classid, Oid objid)
{
	List	   *rows = dependents_of(classid, objid);
	ListCell   *cell;

	check_stack_depth();
	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);
		FunctionUse use = {0};

		CHECK_FOR_INTERRUPTS();
		if (row->classid == AttrDefaultRelationId)
			use = use_in_default(column_of_default(row->objid), function);
		else if (row->classid == RelationRelationId)
			use = use_in_default(column_read(row->objid, (AttrNumber) row->objsubid), function);
		else if (row->classid == TriggerRelationId)
			use = use_in_trigger(row->objid, function);
		else if (row->classid == TypeRelationId)
			uses = add_uses(uses, function, TypeRelationId, row->objid);

		if (use.column != NULL)
			uses = lappend(uses, memcpy(palloc(sizeof(use)), &use, sizeof(use)));
	}
	return uses;
}

List *
uses_of_function(Oid function)
{
	return add_uses(NIL, function, ProcedureRelationId, function);
}

/* The uses of all our functions of this name. */
List *
function_uses(const char *name)
{
	Oid			schema = get_rel_namespace(extension_relid("leaf_alloc", false));
	CatCList   *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	List	   *uses = NIL;

	for (int i = 0; i < functions->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple);

		if (function->pronamespace == schema)
			uses = list_concat(uses, uses_of_function(function->oid));
	}
	ReleaseSysCacheList(functions);
	return uses;
}

List *
scoped_id_uses(void)
{
	return list_concat(function_uses("leaf_next_scoped_id"), function_uses("leaf_assign_id"));
}

List *
gapless_number_uses(void)
{
	return list_concat(function_uses("leaf_next_number"), function_uses("leaf_assign_number"));
}

/*
 * The columns that a tag fills if it is a scope's, less those of partitions.  A
 * transaction may ask about many scopes, and searches the catalogs only once.
 */
List *
columns_on_scope(const char *tag)
{
	static FullTransactionId searched_in;
	static List *uses;
	List	   *columns = NIL;
	ListCell   *cell;

	if (strchr(tag, ':') == NULL)
		return NIL;
	if (!FullTransactionIdEquals(searched_in, GetTopFullTransactionId()))
	{
		MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);

		uses = scoped_id_uses();
		searched_in = GetTopFullTransactionId();
		MemoryContextSwitchTo(caller_context);
	}

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);

		if (use->tag != NULL && tag_is_scope_of(tag, use->tag) && !use->column->relispartition)
			columns = lappend(columns, use->column);
	}
	return columns;
}
