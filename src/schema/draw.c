/*-------------------------------------------------------------------------
 *
 * draw.c
 *	  Recognizing a call of a generator in a default's node tree.
 *
 * Arguments are read, not executed: whoever looks at a default must not run the
 * code of the table's owner.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "runtime/runtime.h"
#include "schema/schema.h"
#include "store/store.h"

#define FUNCTION_COUNT (FUNCTION_FOLLOW_ROW + 1)

static Oid	function_oids[FUNCTION_COUNT];

/* The OIDs are current while these two are equal. */
static uint64 function_changes = 1;
static uint64 function_changes_seen;

static void
count_function_change(Datum arg, int cache_id, uint32 hash)
{
	function_changes++;
	cache_version++;
}

static void
find_functions(void)
{
	static const Oid text_type = TEXTOID;
	static const Oid layout_fields[] = {TIMESTAMPTZOID, INT4OID, INT4OID, INT4OID};
	Oid			schema = get_rel_namespace(extension_relid("leaf_alloc", true));
	Oid			layout_type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("snowflake_layout"),
											  ObjectIdGetDatum(schema));

	function_oids[FUNCTION_NEXT_ID] = function_in_schema(schema, "leaf_next_id", 1, &text_type);
	function_oids[FUNCTION_NEXT_KEY] = function_in_schema(schema, "leaf_next_key", 1, &text_type);
	function_oids[FUNCTION_SNOWFLAKE] = function_in_schema(schema, "snowflake_next_id", 0, NULL);
	function_oids[FUNCTION_SNOWFLAKE_IN_LAYOUT] = function_in_schema(schema, "snowflake_next_id", 1, &layout_type);
	function_oids[FUNCTION_MAKE_LAYOUT] = function_in_schema(schema, "make_snowflake_layout", lengthof(layout_fields), layout_fields);
	function_oids[FUNCTION_UUIDV7] = function_in_schema(schema, "leaf_uuidv7", 0, NULL);
	function_oids[FUNCTION_FOLLOW_ROW] = function_in_schema(schema, "leaf_follow_row", 0, NULL);
}

/* InvalidOid if the extension is gone.  From here on, a change of any function raises cache_version. */
Oid
leaf_function_oid(LeafFunction function)
{
	static bool registered;
	uint64		changes = function_changes;

	if (!registered)
	{
		CacheRegisterSyscacheCallback(PROCOID, count_function_change, 0);
		registered = true;
	}
	if (function_changes_seen != changes)
	{
		find_functions();
		function_changes_seen = changes;
	}
	return function_oids[function];
}

const char *
generator_name(Generator generator)
{
	static const char *const names[] = {
		[GENERATOR_SEGMENT] = "segment",
		[GENERATOR_SNOWFLAKE] = "snowflake",
		[GENERATOR_UUID] = "uuid",
		[GENERATOR_UUIDV7] = "uuidv7",
	};

	return names[generator];
}

/* Remove the outer nodes that pass their argument's value on unchanged. */
static Node *
strip_labels(Node *node)
{
	for (;;)
	{
		if (IsA(node, RelabelType))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (IsA(node, CoerceToDomain))
			node = (Node *) ((CoerceToDomain *) node)->arg;
		else if (IsA(node, CollateExpr))
			node = (Node *) ((CollateExpr *) node)->arg;
		else if (IsA(node, NamedArgExpr))
			node = (Node *) ((NamedArgExpr *) node)->arg;
		else
			return node;
	}
}

static bool
is_cast_function(const Node *node)
{
	return IsA(node, FuncExpr) &&
		(((const FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST ||
		 ((const FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST);
}

Node *
strip_casts(Node *expression)
{
	for (;;)
	{
		expression = strip_labels(expression);
		if (IsA(expression, CoerceViaIO))
			expression = (Node *) ((CoerceViaIO *) expression)->arg;
		else if (is_cast_function(expression))
			expression = linitial(((FuncExpr *) expression)->args);
		else
			return expression;
	}
}

/* The value of a literal that is not null.  Casts between strings are applied. */
static bool
read_literal(Node *node, Datum *value)
{
	const FuncExpr *cast;
	Datum		typmod;

	node = strip_labels(node);
	if (IsA(node, Const))
	{
		*value = ((Const *) node)->constvalue;
		return !((Const *) node)->constisnull;
	}

	cast = (const FuncExpr *) node;
	if (!is_cast_function(node) || !read_literal(linitial(cast->args), value))
		return false;

	switch (cast->funcid)
	{
		case F_TEXT_BPCHAR:
		case F_TEXT_NAME:
			*value = OidFunctionCall1(cast->funcid, *value);
			return true;
		case F_VARCHAR_VARCHAR_INT4_BOOL:
		case F_BPCHAR_BPCHAR_INT4_BOOL:
			if (!read_literal(lsecond(cast->args), &typmod))
				return false;
			*value = OidFunctionCall3(cast->funcid, *value, typmod, BoolGetDatum(true));
			return true;
		default:
			return false;
	}
}

/* The value of a constant argument of type text, or NULL */
char *
literal_text(Node *node)
{
	Datum		value;

	return read_literal(node, &value) ? TextDatumGetCString(value) : NULL;
}

/* A call's arguments in their declared order, with the omitted ones filled in */
static List *
declared_arguments(const FuncExpr *call)
{
	HeapTuple	function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
	List	   *arguments;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", call->funcid);
	arguments = expand_function_arguments(call->args, false, call->funcresulttype, function);
	ReleaseSysCache(function);
	return arguments;
}

/* What make_snowflake_layout() would return, or false if it would fail. */
static bool
read_made_layout(const FuncExpr *call, Layout *layout)
{
	List	   *arguments = declared_arguments(call);
	Datum		fields[4];
	LayoutError error;

	for (int i = 0; i < (int) lengthof(fields); i++)
	{
		if (!read_literal(list_nth(arguments, i), &fields[i]))
			return false;
	}
	return layout_make(ms_from_timestamp(DatumGetTimestampTz(fields[0])), DatumGetInt32(fields[1]),
					   DatumGetInt32(fields[2]), DatumGetInt32(fields[3]), layout, &error) &&
		timestamp_from_ms(layout->epoch_ms) == DatumGetTimestampTz(fields[0]);
}

static bool
calls(const Node *node, Oid function)
{
	return IsA(node, FuncExpr) && ((const FuncExpr *) node)->funcid == function;
}

static bool
read_layout(Node *node, Layout *layout)
{
	Datum		value;

	node = strip_labels(node);
	if (calls(node, leaf_function_oid(FUNCTION_MAKE_LAYOUT)))
		return read_made_layout((FuncExpr *) node, layout);
	if (!read_literal(node, &value))
		return false;
	memcpy(layout, DatumGetPointer(value), sizeof(Layout));
	return true;
}

/* By name, since not every version of PostgreSQL has them all. */
static bool
calls_builtin(const Node *node, const char *name)
{
	const FuncExpr *call = (const FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcid < FirstGenbkiObjectId && call->args == NIL &&
		strcmp(get_func_name(call->funcid), name) == 0;
}

static bool
is_text(Node *node, const char *expected)
{
	const char *actual = literal_text(node);

	return actual != NULL && strcmp(actual, expected) == 0;
}

static Generator
uuid_generator(Node *node)
{
	if (calls(node, F_REPLACE))
	{
		const List *arguments = ((FuncExpr *) node)->args;

		if (is_text(lsecond(arguments), "-") && is_text(lthird(arguments), ""))
			node = strip_casts(linitial(arguments));
	}

	if (calls(node, F_GEN_RANDOM_UUID) || calls_builtin(node, "uuidv4"))
		return GENERATOR_UUID;
	if (calls(node, leaf_function_oid(FUNCTION_UUIDV7)) || calls_builtin(node, "uuidv7"))
		return GENERATOR_UUIDV7;
	return GENERATOR_NONE;
}

/* The expression may be NULL. */
Draw
draw_from_expression(Node *expression)
{
	Draw		draw = {.generator = GENERATOR_NONE, .layout = layout_default};
	bool		is_key;

	if (expression == NULL)
		return draw;
	expression = strip_casts(expression);
	is_key = calls(expression, leaf_function_oid(FUNCTION_NEXT_KEY));

	if (is_key || calls(expression, leaf_function_oid(FUNCTION_NEXT_ID)))
	{
		draw.tag = literal_text(linitial(((FuncExpr *) expression)->args));
		if (draw.tag != NULL)
		{
			draw.generator = GENERATOR_SEGMENT;
			draw.is_key = is_key;
		}
	}
	else if (calls(expression, leaf_function_oid(FUNCTION_SNOWFLAKE)) ||
			 (calls(expression, leaf_function_oid(FUNCTION_SNOWFLAKE_IN_LAYOUT)) &&
			  read_layout(linitial(((FuncExpr *) expression)->args), &draw.layout)))
		draw.generator = GENERATOR_SNOWFLAKE;
	else
		draw.generator = uuid_generator(expression);
	return draw;
}
