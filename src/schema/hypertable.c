/*-------------------------------------------------------------------------
 *
 * hypertable.c
 *	  Which tables TimescaleDB has divided into chunks, and which are the chunks.
 *
 * To PostgreSQL a chunk is an inheritance child.  But it takes its defaults and
 * triggers from its table, and refuses to be altered, so we count it as a partition.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "commands/extension.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "runtime/runtime.h"
#include "schema/schema.h"

/* InvalidOid unless TimescaleDB is installed.  Anyone could make such a schema. */
static Oid
hypertable_catalog(void)
{
	Oid			schema = get_namespace_oid("_timescaledb_catalog", true);

	if (!OidIsValid(schema) || !OidIsValid(get_extension_oid("timescaledb", true)))
		return InvalidOid;
	return get_relname_relid("hypertable", schema);
}

bool
table_is_hypertable(Oid relid)
{
	Oid			catalog = hypertable_catalog();
	const char *name = OidIsValid(catalog) ? get_rel_name(relid) : NULL;
	const char *schema = name != NULL ? get_namespace_name(get_rel_namespace(relid)) : NULL;
	ScanKeyData keys[2];

	if (schema == NULL)
		return false;
	ScanKeyInit(&keys[0], get_attnum(catalog, "schema_name"), BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(schema));
	ScanKeyInit(&keys[1], get_attnum(catalog, "table_name"), BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(name));
	return catalog_has_row(catalog, InvalidOid, lengthof(keys), keys);
}

bool
table_is_chunk(Oid relid)
{
	List	   *ancestors = OidIsValid(hypertable_catalog()) ? get_partition_ancestors(relid) : NIL;

	return ancestors != NIL && table_is_hypertable(linitial_oid(ancestors));
}
