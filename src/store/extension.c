/*-------------------------------------------------------------------------
 *
 * extension.c
 *	  Finding the extension's own relations.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "runtime/runtime.h"
#include "store/store.h"

typedef struct Extension
{
	Oid			oid;			/* invalid if it is not installed */
	Oid			schema;
	bool		is_outdated;
	bool		is_unusable;	/* outdated by more than one release */
} Extension;

typedef struct KnownRelation
{
	NameData	name;
	Oid			relid;
} KnownRelation;

static KnownRelation known[16];
static int	known_count;
static uint64 resets;			/* of "known" */

static void
forget_relations(Oid relid)
{
	for (int i = 0; i < known_count; i++)
	{
		if (!OidIsValid(relid) || relid == known[i].relid)
			known_count = 0;
	}
	resets += known_count == 0;
}

static Extension
find_extension(void)
{
	Relation	catalog = table_open(ExtensionRelationId, AccessShareLock);
	Extension	extension = {0};
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("leaf"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool		isnull;
		Datum		version = heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(catalog), &isnull);

		extension.oid = ((Form_pg_extension) GETSTRUCT(tuple))->oid;
		extension.schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
		extension.is_unusable = strcmp(TextDatumGetCString(version), "1.0.0") == 0;
		extension.is_outdated = strcmp(TextDatumGetCString(version), LEAF_VERSION) != 0;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return extension;
}

/* The system cache could still lack what an update has just committed. */
static Oid
find_member(const Extension *extension, const char *name)
{
	ScanKeyData keys[2];
	List	   *rows;
	Oid			relid;

	ScanKeyInit(&keys[0], Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(name));
	ScanKeyInit(&keys[1], Anum_pg_class_relnamespace, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(extension->schema));
	rows = catalog_rows(RelationRelationId, ClassNameNspIndexId, lengthof(keys), keys);
	relid = rows != NIL ? ((Form_pg_class) linitial(rows))->oid : InvalidOid;

	/* The name may be a user's. */
	return OidIsValid(relid) && getExtensionOfObject(RelationRelationId, relid) == extension->oid ? relid : InvalidOid;
}

void
report_not_installed(void)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("extension \"leaf\" has been dropped, or its creation is not yet committed"));
}

/* Refuse to work with one of our relations, which is not as we made it. */
void
report_altered(const char *relation, const char *problem)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use %s: %s", relation, problem),
			errhint("Put it back as CREATE EXTENSION leaf makes it."));
}

static void
report_outdated(void)
{
	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("extension \"leaf\" is older than its library"),
			errhint("Run ALTER EXTENSION leaf UPDATE."));
}

static Oid
look_up(const char *name, bool missing_ok)
{
	Extension	extension = find_extension();
	Oid			relid = find_member(&extension, name);

	if (extension.is_unusable)
		report_outdated();
	if (OidIsValid(relid) || (missing_ok && creating_extension))
		return relid;

	if (OidIsValid(extension.oid) && find_extension().oid == extension.oid)
		report_altered(name, "it has been renamed, moved or taken out of the extension");
	if (!missing_ok)
		report_not_installed();
	return InvalidOid;
}

/*
 * The OID of one of the extension's relations.  missing_ok excuses only one
 * that should not be there: the extension is gone, or is being created.  For one
 * that the last release lacks, ask extension_is_updated() first.
 */
Oid
extension_relid(const char *name, bool missing_ok)
{
	uint64		changes_before;
	Oid			relid;

	AcceptInvalidationMessages();
	for (int i = 0; i < known_count; i++)
	{
		if (strcmp(NameStr(known[i].name), name) == 0)
			return known[i].relid;
	}

	on_relation_change(forget_relations);
	changes_before = relation_changes;
	relid = look_up(name, missing_ok);
	if (OidIsValid(relid) && relation_changes == changes_before && known_count < (int) lengthof(known))
	{
		namestrcpy(&known[known_count].name, name);
		known[known_count++].relid = relid;
	}
	return relid;
}

/* As it is called at this moment, and quoted for SQL. */
char *
extension_schema_name(void)
{
	const char *name = get_namespace_name(get_rel_namespace(extension_relid("leaf_alloc", false)));

	if (name == NULL)
		report_not_installed();
	return pstrdup(quote_identifier(name));
}

/*
 * Between a restart with this library and ALTER EXTENSION leaf UPDATE, the
 * catalog is the last release's.  Draws and triggers must go on under it.
 */
bool
extension_is_updated(void)
{
	static uint64 valid_for = PG_UINT64_MAX;
	static bool is_updated;

	/* The update invalidates this table. */
	extension_relid("leaf_alloc", true);
	while (valid_for != resets)
	{
		uint64		before = resets;

		is_updated = !find_extension().is_outdated;
		valid_for = before;
	}
	return is_updated;
}

/* For whatever cannot work with the last release's catalog */
void
extension_require_update(void)
{
	if (!extension_is_updated())
		report_outdated();
}
