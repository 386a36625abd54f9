/*-------------------------------------------------------------------------
 *
 * syscatalog.c
 *	  Small lookups in PostgreSQL's own catalogs, which lock no user's object.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "runtime/runtime.h"

/* With an invalid index, this reads the whole catalog. */
bool
catalog_has_row(Oid catalog, Oid index, int nkeys, ScanKey keys)
{
	Relation	relation = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(relation, index, OidIsValid(index), NULL, nkeys, keys);
	bool		found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return found;
}

/* The same search, for copies of the rows as a list of Form pointers */
List *
catalog_rows(Oid catalog, Oid index, int nkeys, ScanKey keys)
{
	Relation	relation = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(relation, index, OidIsValid(index), NULL, nkeys, keys);
	List	   *rows = NIL;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		rows = lappend(rows, GETSTRUCT(heap_copytuple(tuple)));
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return rows;
}

/* A relation in pg_catalog, where Citus has its own; or InvalidOid. */
Oid
catalog_relid(const char *name)
{
	return get_relname_relid(name, PG_CATALOG_NAMESPACE);
}

/* What ALTER DATABASE or ALTER ROLE has set, as strings "name=value".  InvalidOid stands for all. */
List *
stored_settings(Oid database, Oid role)
{
	Relation	catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	List	   *assignments = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(database));
	ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(role));
	scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true, NULL, lengthof(keys), keys);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool		isnull;
		Datum		array = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig, RelationGetDescr(catalog), &isnull);
		Datum	   *elements;
		int			count = 0;

		if (!isnull)
			deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL, &count);
		for (int i = 0; i < count; i++)
			assignments = lappend(assignments, TextDatumGetCString(elements[i]));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return assignments;
}

/* The function with exactly these argument types, or InvalidOid. */
Oid
function_in_schema(Oid schema, const char *name, int nargs, const Oid *types)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, nargs)), ObjectIdGetDatum(schema));
}

/* InvalidOid if the relation is gone. */
Oid
relation_owner(Oid relid)
{
	return GetSysCacheOid1(RELOID, Anum_pg_class_relowner, ObjectIdGetDatum(relid));
}

bool
relation_is_subscribed(Oid relid)
{
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	return catalog_has_row(SubscriptionRelRelationId, SubscriptionRelSrrelidSrsubidIndexId, 1, &key);
}
