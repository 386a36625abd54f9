/*-------------------------------------------------------------------------
 *
 * role.c
 *	  What this database is, and whether it may draw.
 *
 * Where we can see that another server may hand out the same IDs, we either keep
 * the two apart, as a Citus worker does by asking its coordinator, or refuse.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "cluster/private.h"
#include "schema/schema.h"
#include "store/store.h"

static const Refusal stray_node = {
	.message = "database is marked as a node, but leaf.allocator is not set",
	.detail = "This database, or the one that it is a copy of, has had IDs from an allocator.",
	.hint = "Call leaf_join() with the allocator's connection string. For a copy whose rows never meet the others', call leaf_leave(); the other servers will then hand out the same IDs.",
};

bool
cluster_is_citus_worker(void)
{
	return citus_place() == CITUS_WORKER && leaf_allocator[0] == '\0' && leaf_id_increment == 1;
}

bool
cluster_has_allocator(void)
{
	mark_notice_changes();
	return leaf_allocator[0] != '\0' || cluster_is_citus_worker();
}

/* A draw need not tell an allocator from a lone database, which spares it two lookups. */
static ClusterRole
role_for_drawing(void)
{
	/* This also takes up the settings that a join has stored. */
	bool		is_marked = database_is_marked();

	if (leaf_allocator[0] != '\0')
		return CLUSTER_NODE;
	if (leaf_id_increment > 1)
		return CLUSTER_STRIPE;
	if (citus_place() == CITUS_WORKER)
		return CLUSTER_CITUS_WORKER;
	if (citus_place() == CITUS_COORDINATOR)
		return CLUSTER_CITUS_COORDINATOR;
	if (is_marked)
		return CLUSTER_STRAY_NODE;

	/* A subscriber may have an allocator's mark from its publisher. */
	return subscriptions_write_tables() && !database_has_served_itself() ? CLUSTER_SUBSCRIBER : CLUSTER_ALONE;
}

/* This needs a transaction, and raises no error if the settings are in doubt. */
ClusterRole
cluster_role(void)
{
	ClusterRole role = role_for_drawing();

	return role == CLUSTER_ALONE && database_has_served() ? CLUSTER_ALLOCATOR : role;
}

bool
cluster_is_shared(void)
{
	ClusterRole role = cluster_role();

	return role == CLUSTER_SUBSCRIBER ? database_has_served() : role != CLUSTER_ALONE;
}

/* As of the latest rise of cache_version, which serving a first node is not. */
static ClusterRole
recent_role(void)
{
	static ClusterRole role;
	static uint64 role_version;

	mark_notice_changes();
	if (unlikely(role_version != cache_version))
	{
		uint64		version = cache_version;

		role = extension_is_updated() ? role_for_drawing() : CLUSTER_ALONE;
		role_version = version;
	}
	return role;
}

/* Its own tags are behind the allocator's, so nothing may be done with them. */
void
cluster_check_not_stray(void)
{
	mark_check_not_changing();
	if (cluster_role() == CLUSTER_STRAY_NODE)
		refusal_report(&stray_node);
}

/* What stops all draws here, or on this coordinator's workers; NULL if nothing. */
const Refusal *
cluster_refusal(void)
{
	ClusterRole role = cluster_role();

	if (role == CLUSTER_CITUS_WORKER || role == CLUSTER_CITUS_COORDINATOR)
		return citus_refusal();
	return role == CLUSTER_STRAY_NODE ? &stray_node : NULL;
}

static const char *const subscriber_hints[] = {
	[FROM_TAG] =
	"To write on both sides, have both share an allocator with leaf_join(), or make both stripes and call leaf_sync() on each; gapless numbers repeat even then. "
	"To take over, stop the publisher's writes, let the subscription catch up and disable it; then call leaf_join() if the publisher is a node, and otherwise leaf_sync(). "
	"Scoped IDs, and IDs that are not stored here, will repeat unless leaf_alloc is published.",
	[FROM_COUNTER] =
	"Each side counts by itself, so numbers will repeat unless each scope is numbered on one side only. If so, set leaf.subscriber_draws. "
	"To take over, stop the publisher's writes, let the subscription catch up and disable it. "
	"Numbers that a numbering trigger does not find here will repeat unless leaf_counter is published.",
	[FROM_CLOCK] =
	"Have both sides share an allocator with leaf_join(), or give this one a leaf.worker_id. "
	"IDs will repeat if the publisher or another server has the same one, or leases it.",
};

/* What a subscription draws is for a column that the publisher does not fill. */
static void
check_subscriber(DrawSource source, const char *tag)
{
	Oid			relid;

	if (leaf_subscriber_draws || (source == FROM_CLOCK && leaf_worker_id != NO_WORKER_ID) || applying_replicated_change() ||
		!OidIsValid(relid = subscribed_table_drawing(source, tag)) || cluster_role() != CLUSTER_SUBSCRIBER)
		return;

	ereport(ERROR,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			source != FROM_CLOCK ?
			errmsg("cannot draw from tag \"%s\" on a subscriber", tag) :
			errmsg("cannot draw snowflake IDs on a subscriber that has no worker ID"),
			errdetail("An enabled subscription writes to table %s, and its publisher may hand out the same IDs.",
					  relation_label(relid)),
			errhint("%s", subscriber_hints[source]));
}

/* A null tag stands for snowflake IDs. */
void
cluster_check_draw(const char *tag)
{
	ClusterRole role = recent_role();

	mark_check_not_changing();
	if (unlikely(role == CLUSTER_STRAY_NODE))
		cluster_check_not_stray();
	if (unlikely(role == CLUSTER_SUBSCRIBER))
		check_subscriber(tag != NULL ? FROM_TAG : FROM_CLOCK, tag);
}

/* What a worker did to its own tags or grants would have no effect. */
void
cluster_check_not_citus_worker(void)
{
	if (cluster_is_citus_worker())
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot administer tags on a Citus worker"),
				errhint("Do it on the coordinator."));
}

/* For gapless numbers */
void
cluster_check_counting(const text *tag)
{
	if (unlikely(citus_place() == CITUS_WORKER))
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot draw a gapless number on a Citus worker"),
				errdetail("Each node would count by itself."),
				errhint("Draw the number on the coordinator, or use leaf_next_scoped_id(), which may leave gaps."));
	if (unlikely(recent_role() == CLUSTER_SUBSCRIBER))
		check_subscriber(FROM_COUNTER, text_to_cstring(tag));
}
