/*-------------------------------------------------------------------------
 *
 * tables.c
 *	  Finding the tables that name a tag.
 *
 * A default names a tag if a draw anywhere in it has that constant as its tag.  So
 * does a numbering trigger in its second argument.  No user's table is locked.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "acl/private.h"
#include "schema/schema.h"
#include "store/store.h"

typedef struct Search
{
	const char *tag;
	List	   *functions;		/* OIDs of ours that take a tag */
	TableTest	test;
	void	   *arg;
} Search;

static List *
drawing_functions(void)
{
	static const char *const names[] = {
		"leaf_assign_number", "leaf_assign_id", "leaf_next_number", "leaf_next_scoped_id", "leaf_next_id", "leaf_next_key"
	};
	Oid			extension = getExtensionOfObject(RelationRelationId, extension_relid("leaf_alloc", false));
	List	   *functions = NIL;

	for (int i = 0; i < (int) lengthof(names); i++)
	{
		CatCList   *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(names[i]));

		for (int j = 0; j < namesakes->n_members; j++)
		{
			Oid			function = ((Form_pg_proc) GETSTRUCT(&namesakes->members[j]->tuple))->oid;

			if (getExtensionOfObject(ProcedureRelationId, function) == extension)
				functions = lappend_oid(functions, function);
		}
		ReleaseSysCacheList(namesakes);
	}
	return functions;
}

static bool
expression_names_tag(Node *node, void *search_arg)
{
	const Search *search = search_arg;

	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && list_member_oid(search->functions, ((FuncExpr *) node)->funcid))
	{
		const char *tag = tag_in_call((FuncExpr *) node);

		if (tag != NULL && strcmp(tag, search->tag) == 0)
			return true;
	}
	return expression_tree_walker(node, expression_names_tag, search_arg);
}

static bool
column_matches(const Column *column, Search *search)
{
	return (draws_from(column, search->tag) || expression_names_tag(column->expression, search)) &&
		search->test(column->relid, search->arg);
}

static bool
any_column_matches(const List *columns, Search *search)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (column_matches(lfirst(cell), search))
			return true;
	}
	return false;
}

static bool
any_use_matches(Oid function, Search *search)
{
	List	   *uses = uses_of_function(function);
	ListCell   *cell;

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);

		if (use->tag != NULL && strcmp(use->tag, search->tag) == 0 ?
			search->test(use->column->relid, search->arg) : column_matches(use->column, search))
			return true;
	}
	return false;
}

/* The columns of the table that "schema.table.column" seems to mean */
static List *
columns_by_name(const char *tag)
{
	const char *first_dot = strchr(tag, '.');
	const char *last_dot = strrchr(tag, '.');
	Oid			schema;
	Oid			relid;

	if (first_dot == last_dot || first_dot - tag >= NAMEDATALEN || last_dot - first_dot > NAMEDATALEN)
		return NIL;
	schema = GetSysCacheOid1(NAMESPACENAME, Anum_pg_namespace_oid, CStringGetDatum(pnstrdup(tag, first_dot - tag)));
	relid = get_relname_relid(pnstrdup(first_dot + 1, last_dot - first_dot - 1), schema);
	return OidIsValid(relid) ? columns_of_table(relid) : NIL;
}

/*
 * Only the last of three searches misses nothing, but it reads every default that
 * draws.  The second does that once for each connection, and the first not at all.
 */
bool
any_table_names_tag(const char *tag, TableTest test, void *arg)
{
	Search		search = {tag, NIL, test, arg};
	ListCell   *cell;

	if (any_column_matches(columns_by_name(tag), &search) || any_column_matches(columns_on_tag(tag), &search))
		return true;

	search.functions = drawing_functions();
	foreach(cell, search.functions)
	{
		if (any_use_matches(lfirst_oid(cell), &search))
			return true;
	}
	return false;
}
