/*-------------------------------------------------------------------------
 *
 * depend.c
 *	  Following pg_depend from and to users' columns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "runtime/runtime.h"
#include "schema/schema.h"

/* In both indexes, the object's column follows that of its class. */
static List *
scan_depend(Oid index, AttrNumber class_column, Oid classid, Oid objid)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], class_column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(classid));
	ScanKeyInit(&keys[1], (AttrNumber) (class_column + 1), BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(objid));
	return catalog_rows(DependRelationId, index, lengthof(keys), keys);
}

/* What depends on an object, or on any of its columns */
List *
dependents_of(Oid classid, Oid objid)
{
	return scan_depend(DependReferenceIndexId, Anum_pg_depend_refclassid, classid, objid);
}

List *
dependencies_of(Oid classid, Oid objid)
{
	return scan_depend(DependDependerIndexId, Anum_pg_depend_classid, classid, objid);
}

/* The column that a row of pg_attrdef belongs to, or NULL. */
Column *
column_of_default(Oid attrdef)
{
	ObjectAddress address = GetAttrDefaultColumnAddress(attrdef);

	return column_read(address.objectId, (AttrNumber) address.objectSubId);
}

/* Append the column that references "target" through a constraint, if any. */
static List *
add_referencing(List *columns, Oid constraint, const Column *target)
{
	HeapTuple	tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
	Form_pg_constraint form;

	if (!HeapTupleIsValid(tuple))
		return columns;
	form = (Form_pg_constraint) GETSTRUCT(tuple);
	if (form->contype == CONSTRAINT_FOREIGN && form->confrelid == target->relid)
	{
		AttrNumber	referencing[INDEX_MAX_KEYS];
		AttrNumber	referenced[INDEX_MAX_KEYS];
		int			count;

		DeconstructFkConstraintRow(tuple, &count, referencing, referenced, NULL, NULL, NULL, NULL, NULL);
		for (int i = 0; i < count; i++)
		{
			if (referenced[i] == target->attnum)
				columns = columns_add(columns, form->conrelid, referencing[i]);
		}
	}
	ReleaseSysCache(tuple);
	return columns;
}

/* pg_depend is only a way in: pg_constraint has no index on the referenced table. */
static List *
direct_references(const Column *target)
{
	List	   *rows = dependents_of(RelationRelationId, target->relid);
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);

		if (row->classid == ConstraintRelationId && row->refobjsubid == target->attnum)
			columns = add_referencing(columns, row->objid, target);
	}
	return columns;
}

/* These columns and all that reference them, through any number of foreign keys */
List *
columns_with_references(List *columns)
{
	List	   *all = columns_unique(columns);
	List	   *latest = all;

	while (latest != NIL)
	{
		List	   *found = NIL;
		ListCell   *cell;

		CHECK_FOR_INTERRUPTS();
		foreach(cell, latest)
			found = list_concat(found, direct_references(lfirst(cell)));

		latest = columns_unique(found);
		foreach(cell, latest)
		{
			if (columns_contain(all, lfirst(cell)))
				latest = foreach_delete_current(latest, cell);
		}
		all = columns_unique(list_concat(all, latest));
	}
	return all;
}
