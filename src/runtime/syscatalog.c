/*-------------------------------------------------------------------------
 *
 * syscatalog.c
 *	  Small lookups in PostgreSQL's own catalogs, which lock no user's object.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_subscription_rel.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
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
