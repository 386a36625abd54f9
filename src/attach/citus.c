/*-------------------------------------------------------------------------
 *
 * citus.c
 *	  What Citus demands of a transaction that changes columns' defaults.
 *
 * Its own refusals would come too late for a dry run, and most have the SQLSTATE
 * of an internal error, which ends leaf_attach_all().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "attach/private.h"

#define Anum_pg_dist_partition_logicalrelid 1
#define Anum_pg_dist_partition_partkey		3

/* Each worker counts a sequence from its group's multiple of this. */
#define FIRST_WORKER_VALUE (INT64CONST(1) << 48)

/* A reference table has none, nor has a table of a distributed schema. */
static bool
is_distribution_column(const Column *column)
{
	Relation	catalog = table_open(catalog_relid("pg_dist_partition"), AccessShareLock);
	Oid			index = catalog_relid("pg_dist_partition_logical_relid_index");
	bool		isnull = true;
	Datum		key = 0;
	ScanKeyData table;
	SysScanDesc scan;
	HeapTuple	tuple;
	bool		found;

	ScanKeyInit(&table, Anum_pg_dist_partition_logicalrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(column->relid));
	scan = systable_beginscan(catalog, index, OidIsValid(index), NULL, 1, &table);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
		key = heap_getattr(tuple, Anum_pg_dist_partition_partkey, RelationGetDescr(catalog), &isnull);
	found = !isnull && castNode(Var, stringToNode(TextDatumGetCString(key)))->varattno == column->attnum;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/*
 * Call before reading the columns.  Once a transaction has used several
 * connections to a worker, Citus will not alter tables that foreign keys join.
 */
void
citus_prepare_columns(const List *columns)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (!table_is_distributed(column->relid))
			continue;
		if (column->identity || is_distribution_column(column))
			ereport(ERROR,
					errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					column->identity ?
					errmsg("Citus cannot drop the identity of column %s", column_label(column)) :
					errmsg("Citus cannot change the default of distribution column %s", column_label(column)),
					errhint("Call undistribute_table(), try again, and distribute the table again."));
		set_config_option("citus.multi_shard_modify_mode", "sequential", PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_LOCAL, true, 0, false);
	}
}

/* A new sequence starts above "highest" on the coordinator alone. */
void
citus_check_sequence_start(const List *columns, int64 highest)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (highest >= FIRST_WORKER_VALUE && table_is_distributed(column->relid))
			ereport(ERROR,
					errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot detach column %s, whose IDs Citus's workers could repeat", column_label(column)),
					errdetail("Its IDs reach %lld, and the workers' sequences would start again from %lld.",
							  (long long) highest, (long long) FIRST_WORKER_VALUE));
	}
}
