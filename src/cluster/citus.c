/*-------------------------------------------------------------------------
 *
 * citus.c
 *	  This database's place in a Citus cluster.
 *
 * We read Citus's catalogs, and call none of its code.  Citus invalidates the
 * relation cache entry of each whenever it changes a row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_namespace.h"
#include "commands/dbcommands.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "cluster/private.h"
#include "runtime/libpq.h"

#define COORDINATOR_GROUP 0

/* A row of pg_dist_authinfo with this node ID is for any node. */
#define ANY_NODE 0

/* How the application_name of Citus's own connections begins */
#define INTERNAL_CLIENT "citus_internal"

/* A search of one of Citus's catalogs */
typedef struct CitusScan
{
	Relation	relation;
	SysScanDesc scan;
	HeapTuple	row;
} CitusScan;

static const Refusal no_coordinator = {
	.message = "Citus's workers do not know the address of their coordinator",
	.detail = "They get their IDs from it.",
	.hint = "On the coordinator, call citus_set_coordinator_host(), or start_metadata_sync_to_all_nodes() if that has been done.",
};

static CitusPlace place;
static bool place_is_known;
static uint64 changes;

/* What "place" rests on: two catalogs, and whether the first exists */
static Oid	local_group_relid;
static Oid	node_relid;
static uint32 local_group_name_hash;

static void
forget_place(void)
{
	place_is_known = false;
	changes++;
	cache_version++;
}

static void
note_relation_change(Oid relid)
{
	if (OidIsValid(local_group_relid) && (!OidIsValid(relid) || relid == local_group_relid || relid == node_relid))
		forget_place();
}

static void
note_name_change(Datum arg, int cache_id, uint32 hash)
{
	if (hash == 0 || hash == local_group_name_hash)
		forget_place();
}

/* A catalog that is missing, as while Citus is created or dropped, has no rows. */
static CitusScan
scan_begin(Oid relid, Snapshot snapshot)
{
	CitusScan	scan = {.relation = OidIsValid(relid) ? try_table_open(relid, AccessShareLock) : NULL};

	if (scan.relation != NULL)
		scan.scan = systable_beginscan(scan.relation, InvalidOid, false, snapshot, 0, NULL);
	return scan;
}

static bool
scan_next(CitusScan *scan)
{
	return scan->relation != NULL && HeapTupleIsValid(scan->row = systable_getnext(scan->scan));
}

static void
scan_end(CitusScan *scan)
{
	if (scan->relation == NULL)
		return;
	systable_endscan(scan->scan);
	table_close(scan->relation, AccessShareLock);
}

/* By name and as text, so that nothing depends on a catalog's layout. */
static char *
scan_text(const CitusScan *scan, const char *column)
{
	TupleDesc	desc = RelationGetDescr(scan->relation);
	char	   *value = SPI_getvalue(scan->row, desc, SPI_fnumber(desc, column));

	if (value == NULL)
		elog(ERROR, "could not read column \"%s\" of %s", column, RelationGetRelationName(scan->relation));
	return value;
}

static int32
scan_integer(const CitusScan *scan, const char *column)
{
	return pg_strtoint32(scan_text(scan, column));
}

static bool
has_worker_group(Oid relid)
{
	CitusScan	scan = scan_begin(relid, NULL);
	bool		found = false;

	while (!found && scan_next(&scan))
		found = scan_integer(&scan, "groupid") != COORDINATOR_GROUP;
	scan_end(&scan);
	return found;
}

/*
 * A worker whose metadata is not kept in sync has the catalogs of a new database,
 * and yet Citus sends it queries.  A single node sends some to itself, but has a
 * row by then, if an uncommitted one.
 */
static bool
is_worker_without_metadata(void)
{
	SnapshotData uncommitted;
	CitusScan	scan;
	bool		has_nodes;

	if (application_name == NULL || strncmp(application_name, INTERNAL_CLIENT, strlen(INTERNAL_CLIENT)) != 0)
		return false;
	InitDirtySnapshot(uncommitted);
	scan = scan_begin(node_relid, &uncommitted);
	has_nodes = scan_next(&scan);
	scan_end(&scan);
	return !has_nodes;
}

static CitusPlace
read_place(void)
{
	if (!OidIsValid(local_group_relid = catalog_relid("pg_dist_local_group")))
		return CITUS_ABSENT;
	node_relid = catalog_relid("pg_dist_node");
	if (has_worker_group(local_group_relid) || is_worker_without_metadata())
		return CITUS_WORKER;
	return has_worker_group(node_relid) ? CITUS_COORDINATOR : CITUS_SINGLE_NODE;
}

CitusPlace
citus_place(void)
{
	static bool is_watching;

	if (unlikely(!is_watching))
	{
		local_group_name_hash = GetSysCacheHashValue2(RELNAMENSP, CStringGetDatum("pg_dist_local_group"),
													  ObjectIdGetDatum(PG_CATALOG_NAMESPACE));
		on_relation_change(note_relation_change);
		CacheRegisterSyscacheCallback(RELNAMENSP, note_name_change, 0);
		is_watching = true;
	}

	while (unlikely(!place_is_known))
	{
		uint64		changes_before = changes;

		place = read_place();
		place_is_known = changes == changes_before;
	}
	return place;
}

static bool
scan_to_coordinator(CitusScan *scan)
{
	while (scan_next(scan))
	{
		if (scan_integer(scan, "groupid") == COORDINATOR_GROUP && strcmp(scan_text(scan, "noderole"), "primary") == 0)
			return true;
	}
	return false;
}

/* Why the workers cannot draw, or NULL */
const Refusal *
citus_refusal(void)
{
	CitusScan	scan = scan_begin(catalog_relid("pg_dist_node"), NULL);
	bool		found = scan_to_coordinator(&scan);

	scan_end(&scan);
	return found ? NULL : &no_coordinator;
}

static void
append_option(StringInfo conninfo, const char *keyword, const char *value)
{
	appendStringInfo(conninfo, " %s='", keyword);
	for (const char *c = value; *c != '\0'; c++)
	{
		if (*c == '\'' || *c == '\\')
			appendStringInfoChar(conninfo, '\\');
		appendStringInfoChar(conninfo, *c);
	}
	appendStringInfoChar(conninfo, '\'');
}

/* Where Citus's options name a host, as for a certificate, a node's name is its address. */
static bool
names_host(const char *options)
{
	PQconninfoOption *parsed = libpq()->conninfoParse(options, NULL);
	bool		found = false;

	for (const PQconninfoOption *option = parsed; option && option->keyword; option++)
		found |= option->val != NULL && strcmp(option->keyword, "host") == 0;
	libpq()->conninfoFree(parsed);
	return found;
}

/* Add the coordinator's address, and return its node ID. */
static int32
append_coordinator(StringInfo conninfo)
{
	CitusScan	scan = scan_begin(catalog_relid("pg_dist_node"), NULL);
	int32		node_id;

	if (!scan_to_coordinator(&scan))
		refusal_report(&no_coordinator);

	append_option(conninfo, names_host(conninfo->data) ? "hostaddr" : "host", scan_text(&scan, "nodename"));
	append_option(conninfo, "port", scan_text(&scan, "nodeport"));
	node_id = scan_integer(&scan, "nodeid");
	scan_end(&scan);
	return node_id;
}

Oid
citus_owner(void)
{
	Relation	catalog = table_open(ExtensionRelationId, AccessShareLock);
	HeapTuple	tuple = get_catalog_object_by_oid(catalog, Anum_pg_extension_oid, get_extension_oid("citus", false));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "could not find extension \"citus\"");
	table_close(catalog, AccessShareLock);
	return ((Form_pg_extension) GETSTRUCT(tuple))->extowner;
}

/* A row for that very node counts before one for any. */
static const char *
credentials(const char *role, int32 node_id)
{
	CitusScan	scan = scan_begin(catalog_relid("pg_dist_authinfo"), NULL);
	const char *options = NULL;

	while (scan_next(&scan))
	{
		int32		for_node = scan_integer(&scan, "nodeid");

		if (strcmp(scan_text(&scan, "rolename"), role) == 0 &&
			(for_node == node_id || (for_node == ANY_NODE && options == NULL)))
			options = scan_text(&scan, "authinfo");
	}
	scan_end(&scan);
	return options != NULL ? options : "";
}

/*
 * How Citus's maintenance daemon would connect to the coordinator.  This may
 * hold a password, so it must reach nobody but libpq.
 */
char *
citus_coordinator_conninfo(void)
{
	const char *common_options = GetConfigOption("citus.node_conninfo", true, false);
	const char *role = GetUserNameFromId(citus_owner(), false);
	StringInfoData conninfo;
	int32		node_id;

	initStringInfo(&conninfo);
	appendStringInfoString(&conninfo, common_options != NULL ? common_options : "");
	node_id = append_coordinator(&conninfo);
	append_option(&conninfo, "dbname", get_database_name(MyDatabaseId));
	append_option(&conninfo, "user", role);
	appendStringInfo(&conninfo, " %s", credentials(role, node_id));
	return conninfo.data;
}
