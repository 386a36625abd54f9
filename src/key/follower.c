/*-------------------------------------------------------------------------
 *
 * follower.c
 *	  The columns that follow a tag.
 *
 * A follower is a following trigger whose column draws from the tag now, and may
 * raise it.  Rows get past such a trigger only if it is created after them, if it is
 * disabled, or if its column leaves the tag for a while.  Each of those writes a row
 * of a catalog, and so changes the follower's fingerprint.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_subscription_rel.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "acl/acl.h"
#include "key/private.h"
#include "runtime/runtime.h"

/* With more changed relations than this, checking the tags again is quicker than looking. */
#define MAX_EXAMINED_CHANGES 8

static bool must_check_again;

/* A change of a domain's default invalidates none of its tables. */
static bool domains_matter;

static void
note_catalog_change(Datum arg, int cache_id, uint32 hash)
{
	if (cache_id != TYPEOID || domains_matter)
		cache_version++;
}

static void
watch_catalogs(void)
{
	static bool registered;

	if (registered)
		return;
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, note_catalog_change, 0);
	CacheRegisterSyscacheCallback(TYPEOID, note_catalog_change, 0);
	registered = true;
}

/* Losing a follower calls for nothing, so only tables that have one now count. */
static pg_noinline bool
followed_table_has_changed(uint64 *position)
{
	List	   *relids;
	ListCell   *cell;

	if (!relations_changed_since(position, &relids) || list_length(relids) > MAX_EXAMINED_CHANGES)
		return true;
	foreach(cell, relids)
	{
		if (follow_triggers(lfirst_oid(cell)) != NIL)
			return true;
	}
	return false;
}

void
followers_notice_changes(void)
{
	static uint64 changes_seen;

	if (unlikely(changes_seen != relation_changes))
	{
		uint64		position = changes_seen;

		must_check_again |= followed_table_has_changed(&position);
		changes_seen = position;
	}
	if (unlikely(must_check_again))
	{
		must_check_again = false;
		cache_version++;
	}
}

void
followers_check_again(void)
{
	must_check_again = true;
}

static uint64
cached_row_version(HeapTuple row)
{
	uint64		version = 0;

	if (HeapTupleIsValid(row))
	{
		version = catalog_row_version(row);
		ReleaseSysCache(row);
	}
	return version;
}

/* A subscription may have come and gone, and leaves no other trace than in this index. */
static uint64
version_of_subscriptions(void)
{
	Relation	catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	Relation	index = index_open(SubscriptionRelSrrelidSrsubidIndexId, AccessShareLock);
	XLogRecPtr	latest = InvalidXLogRecPtr;

	/* The first block changes for other reasons, and holds no entries. */
	for (BlockNumber block = RelationGetNumberOfBlocks(index) - 1; block > 0; block--)
	{
		XLogRecPtr	changed_at = block_changed_at(index, block, NULL);

		latest = Max(latest, changed_at);
	}

	/* Rebuilding an empty index would bring back the first value. */
	latest += index->rd_rel->relfilenode;
	index_close(index, AccessShareLock);
	table_close(catalog, AccessShareLock);
	return latest;
}

static uint64
fingerprint(const Follower *follower, const FollowTrigger *trigger)
{
	const Column *column = follower->column;
	bool		by_domain = column->holder.classId != AttrDefaultRelationId;
	uint64		parts[] = {
		trigger->oid, trigger->version, follower->is_blind, column->attnum, column->type, column->holder.objectId,
		trigger->enabled == TRIGGER_FIRES_ON_ORIGIN ? version_of_subscriptions() : 0,

		/* A default of its own may have hidden the domain's for a while. */
		by_domain ? cached_row_version(SearchSysCache1(TYPEOID, ObjectIdGetDatum(column->type))) : 0,
		by_domain ? cached_row_version(SearchSysCacheAttNum(column->relid, column->attnum)) : 0,

		/* A stripe passes over the IDs of the others. */
		leaf_id_increment, leaf_id_increment > 1 ? leaf_id_offset : 0,

		/* While its own triggers are disabled, leaf_alloc can be set back. */
		trigger_version(extension_relid("leaf_alloc", false), "leaf_edit") >> 32,
	};

	return hash_bytes_extended((const unsigned char *) parts, sizeof(parts), 0);
}

/* Logical replication fires no ordinary trigger. */
static bool
is_blind(const FollowTrigger *trigger)
{
	if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
		return relation_is_subscribed(trigger->relid);
	return trigger->enabled != TRIGGER_FIRES_ALWAYS;
}

Follower *
follower_of_trigger(const FollowTrigger *trigger)
{
	Column	   *column;
	Follower   *follower;

	watch_catalogs();
	column = follow_trigger_column(trigger);
	domains_matter |= column == NULL || column->holder.classId != AttrDefaultRelationId;
	if (column == NULL)
		return NULL;

	follower = palloc(sizeof(Follower));
	*follower = (Follower) {.column = column, .trigger = trigger->oid, .is_blind = is_blind(trigger)};
	follower->fingerprint = fingerprint(follower, trigger);
	return follower;
}

/* A partition need have no default, and its trigger may name an earlier tag. */
static List *
tables_on_tag(const char *tag)
{
	bool		has_domains;
	List	   *named = directory_tables(tag, &has_domains);

	domains_matter |= has_domains;
	return tables_with_partitions(named);
}

/* Only those that store rows are listed.  A standby has none: no trigger fires there. */
List *
tag_followers(const char *tag)
{
	List	   *followers = NIL;
	List	   *triggers = NIL;
	List	   *relids;
	ListCell   *cell;

	watch_catalogs();
	AcceptInvalidationMessages();
	if (RecoveryInProgress() || !follow_triggers_exist())
		return NIL;

	relids = tables_on_tag(tag);
	foreach(cell, relids)
		triggers = list_concat(triggers, follow_triggers(lfirst_oid(cell)));
	foreach(cell, triggers)
	{
		Follower   *follower = follower_of_trigger(lfirst(cell));

		if (follower != NULL && follower->column->relkind == RELKIND_RELATION &&
			draws_from(follower->column, tag) && column_may_raise_tag(follower->column))
			followers = lappend(followers, follower);
	}
	return followers;
}

List *
columns_of_followers(const List *followers)
{
	List	   *columns = NIL;
	ListCell   *cell;

	foreach(cell, followers)
		columns = lappend(columns, ((Follower *) lfirst(cell))->column);
	return columns;
}
