/*-------------------------------------------------------------------------
 *
 * distributed.c
 *	  Which tables Citus has divided into shards, and which are the shards.
 *
 * Citus has functions that would tell, but they lock the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "runtime/runtime.h"
#include "schema/schema.h"

#define Anum_pg_dist_partition_logicalrelid 1
#define Anum_pg_dist_shard_logicalrelid		1
#define Anum_pg_dist_shard_shardid			2

/* A shard's name has at least this much of its table's, however long that is. */
#define KEPT_NAME_BYTES 30

/* Reference tables count.  The heap of either is empty; only a query finds the rows. */
bool
table_is_distributed(Oid relid)
{
	Oid			catalog = catalog_relid("pg_dist_partition");
	ScanKeyData key;

	if (!OidIsValid(catalog))
		return false;
	ScanKeyInit(&key, Anum_pg_dist_partition_logicalrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	return catalog_has_row(catalog, catalog_relid("pg_dist_partition_logical_relid_index"), 1, &key);
}

/* InvalidOid if there is no such shard. */
static Oid
table_of_shard(Oid catalog, int64 shard_id)
{
	Relation	shards = table_open(catalog, AccessShareLock);
	Oid			index = catalog_relid("pg_dist_shard_shardid_index");
	Oid			relid = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;
	bool		isnull;

	ScanKeyInit(&key, Anum_pg_dist_shard_shardid, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(shard_id));
	scan = systable_beginscan(shards, index, OidIsValid(index), NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
		relid = DatumGetObjectId(heap_getattr(tuple, Anum_pg_dist_shard_logicalrelid, RelationGetDescr(shards), &isnull));
	systable_endscan(scan);
	table_close(shards, AccessShareLock);
	return relid;
}

/* A shard is in its table's schema, and named after that and its own ID. */
bool
table_is_shard(Oid relid)
{
	Oid			catalog = catalog_relid("pg_dist_shard");
	const char *name = OidIsValid(catalog) ? get_rel_name(relid) : NULL;
	const char *suffix = name != NULL ? strrchr(name, '_') : NULL;
	const char *table_name;
	Oid			table;

	if (suffix == NULL || strspn(suffix + 1, "0123456789") != strlen(suffix + 1))
		return false;
	table = table_of_shard(catalog, strtoi64(suffix + 1, NULL, 10));
	return (table_name = get_rel_name(table)) != NULL && get_rel_namespace(table) == get_rel_namespace(relid) &&
		strncmp(name, table_name, Min(suffix - name, KEPT_NAME_BYTES)) == 0;
}
