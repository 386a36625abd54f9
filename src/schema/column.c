/*-------------------------------------------------------------------------
 *
 * column.c
 *	  Reading users' columns and their defaults from the catalogs.
 *
 * The relation cache would need a lock on the table.  Without one, anything can
 * vanish between two lookups, which is therefore never an error here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "schema/schema.h"

static bool
read_relation(Column *column)
{
	HeapTuple	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(column->relid));
	Form_pg_class form;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_class) GETSTRUCT(tuple);
	column->relkind = form->relkind;
	column->relpersistence = form->relpersistence;
	column->relispartition = form->relispartition;
	column->relnamespace = form->relnamespace;
	column->relowner = form->relowner;
	ReleaseSysCache(tuple);

	if (column->relpersistence == RELPERSISTENCE_TEMP && !isTempNamespace(column->relnamespace))
		return false;
	if (table_is_shard(column->relid))
		return false;
	column->relispartition |= table_is_chunk(column->relid);
	return is_table_kind(column->relkind) || column->relkind == RELKIND_VIEW;
}

static void
read_own_default(Column *column)
{
	Relation	catalog = table_open(AttrDefaultRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_attrdef_adrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(column->relid));
	ScanKeyInit(&keys[1], Anum_pg_attrdef_adnum, BTEqualStrategyNumber, F_INT2EQ, Int16GetDatum(column->attnum));
	scan = systable_beginscan(catalog, AttrDefaultIndexId, true, NULL, lengthof(keys), keys);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool		isnull;
		Datum		tree = heap_getattr(tuple, Anum_pg_attrdef_adbin, RelationGetDescr(catalog), &isnull);

		column->expression = strip_casts(stringToNode(TextDatumGetCString(tree)));
		ObjectAddressSet(column->holder, AttrDefaultRelationId, ((Form_pg_attrdef) GETSTRUCT(tuple))->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

List *
all_domains(void)
{
	Relation	catalog = table_open(TypeRelationId, AccessShareLock);
	List	   *domains = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_type_typtype, BTEqualStrategyNumber, F_CHAREQ, CharGetDatum(TYPTYPE_DOMAIN));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		domains = lappend_oid(domains, ((Form_pg_type) GETSTRUCT(tuple))->oid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return domains;
}

/* A domain's default less outer casts, or NULL. */
Node *
domain_default(Oid type)
{
	HeapTuple	tuple;
	Datum		tree;
	bool		isnull;
	Node	   *expression;

	if (type < FirstNormalObjectId || !HeapTupleIsValid(tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type))))
		return NULL;
	tree = SysCacheGetAttr(TYPEOID, tuple, Anum_pg_type_typdefaultbin, &isnull);
	expression = isnull ? NULL : strip_casts(stringToNode(TextDatumGetCString(tree)));
	ReleaseSysCache(tuple);
	return expression;
}

static Column *
column_from_attribute(const FormData_pg_attribute *attribute)
{
	Column		column = {
		.relid = attribute->attrelid,
		.attnum = attribute->attnum,
		.type = attribute->atttypid,
		.typmod = attribute->atttypmod,
		.identity = attribute->attidentity,
		.is_generated = attribute->attgenerated != '\0',
	};

	if (attribute->attnum <= 0 || attribute->attisdropped || !read_relation(&column))
		return NULL;
	column.name = pstrdup(NameStr(attribute->attname));

	if (!column.is_generated && !column.identity)
	{
		if (attribute->atthasdef)
			read_own_default(&column);
		else if ((column.expression = domain_default(column.type)) != NULL)
			ObjectAddressSet(column.holder, TypeRelationId, column.type);
	}
	column.draw = draw_from_expression(column.expression);
	return memcpy(palloc(sizeof(Column)), &column, sizeof(Column));
}

Column *
column_read(Oid relid, AttrNumber attnum)
{
	HeapTuple	tuple = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(attnum));
	Column	   *column;

	if (!HeapTupleIsValid(tuple))
		return NULL;
	column = column_from_attribute((Form_pg_attribute) GETSTRUCT(tuple));
	ReleaseSysCache(tuple);
	return column;
}

Column *
column_named(Oid relid, const char *name)
{
	return column_read(relid, get_attnum(relid, name));
}

/* Append a column, if it can be read. */
List *
columns_add(List *columns, Oid relid, AttrNumber attnum)
{
	Column	   *column = column_read(relid, attnum);

	return column != NULL ? lappend(columns, column) : columns;
}

List *
columns_add_named(List *columns, Oid relid, const char *name)
{
	return columns_add(columns, relid, get_attnum(relid, name));
}

/* The columns of a table, or without one, all that have a default. */
static List *
scan_attributes(Oid relid)
{
	Relation	catalog = table_open(AttributeRelationId, AccessShareLock);
	bool		one_table = OidIsValid(relid);
	List	   *columns = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_attribute_attrelid,
				one_table ? BTEqualStrategyNumber : BTGreaterEqualStrategyNumber, one_table ? F_OIDEQ : F_OIDGE,
				ObjectIdGetDatum(one_table ? relid : FirstNormalObjectId));
	scan = systable_beginscan(catalog, AttributeRelidNumIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_attribute attribute = (Form_pg_attribute) GETSTRUCT(tuple);
		Column	   *column;

		CHECK_FOR_INTERRUPTS();
		if ((one_table || attribute->atthasdef || attribute->attidentity || domain_default(attribute->atttypid)) &&
			(one_table || !table_is_chunk(attribute->attrelid)) && (column = column_from_attribute(attribute)) != NULL)
			columns = lappend(columns, column);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return columns;
}

List *
columns_of_table(Oid relid)
{
	return OidIsValid(relid) ? scan_attributes(relid) : NIL;
}

/* Identity columns count, and chunks do not.  This parses every default in the database. */
List *
columns_with_defaults(void)
{
	return scan_attributes(InvalidOid);
}

static int
compare_columns(const ListCell *left, const ListCell *right)
{
	const Column *a = lfirst(left);
	const Column *b = lfirst(right);

	if (a->relid != b->relid)
		return a->relid < b->relid ? -1 : 1;
	return a->attnum - b->attnum;
}

/* A new list, sorted by table and column number and without duplicates */
List *
columns_unique(List *columns)
{
	List	   *sorted = list_copy(columns);
	List	   *unique = NIL;
	ListCell   *cell;

	list_sort(sorted, compare_columns);
	foreach(cell, sorted)
	{
		if (unique == NIL || compare_columns(list_tail(unique), cell) != 0)
			unique = lappend(unique, lfirst(cell));
	}
	list_free(sorted);
	return unique;
}

static int
compare_cells(const void *left, const void *right)
{
	return compare_columns(left, right);
}

/* The list must be sorted as by columns_unique(). */
bool
columns_contain(const List *sorted, const Column *column)
{
	ListCell	key = {.ptr_value = unconstify(Column *, column)};

	return sorted != NIL &&
		bsearch(&key, list_head(sorted), list_length(sorted), sizeof(ListCell), compare_cells) != NULL;
}

static bool
calls_nextval(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == F_NEXTVAL)
		return true;
	return expression_tree_walker(node, calls_nextval, context);
}

/* Is it an identity column, or does any part of its default call nextval? */
bool
column_uses_sequence(const Column *column)
{
	return column->identity || calls_nextval(column->expression, NULL);
}
