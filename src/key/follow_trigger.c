/*-------------------------------------------------------------------------
 *
 * follow_trigger.c
 *	  The row trigger of a followed column.
 *
 * It fires after the insert, since COPY gives up its batches for a trigger that
 * fires before.  As a rule it only takes note of each ID, and follow_statement.c
 * moves the tag past the highest.
 *
 * Where several servers write, that would have each discard its buffers at the
 * others' IDs.  So a node, and whoever applies a peer's rows, passes over each ID
 * by itself, which takes no write.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "acl/acl.h"
#include "cluster/cluster.h"
#include "key/private.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_follow_row);

/* What a trigger does, for as long as cache_version stays the same */
typedef struct Target
{
	Oid			trigger;		/* hash key */
	AttrNumber	attnum;			/* invalid if there is nothing to follow */
	Oid			type;
	bool		may_skip;
	text	   *tag;			/* NULL for a snowflake column */
	uint64		fingerprint;
	bool		is_node;
	bool		is_shared;
} Target;

/* Kept in fn_extra */
typedef struct TriggerSite
{
	AttrNumber	attnum;
	Oid			type;
	InsertedIds *ids;			/* NULL if there is nothing to follow */
	int64		drawn_up_to;	/* a higher ID was not drawn here */

	/* For such IDs; the first sets "tag" and "stray_from". */
	const char *tag;
	int64		stray_from;
	bool		passes_over;
} TriggerSite;

static MemoryContext targets_context;
static HTAB *targets;
static uint64 targets_version;

static void
forget_targets(void)
{
	HASHCTL		control = {.keysize = sizeof(Oid), .entrysize = sizeof(Target)};

	if (targets_context == NULL)
		targets_context = AllocSetContextCreate(TopMemoryContext, "leaf followed columns", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(targets_context);
	control.hcxt = targets_context;
	targets = hash_create("leaf followed columns", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	targets_version = cache_version;
}

static const Follower *
find_follower(Oid relid, Oid trigger)
{
	List	   *triggers = follow_triggers(relid);
	ListCell   *cell;

	foreach(cell, triggers)
	{
		if (((const FollowTrigger *) lfirst(cell))->oid == trigger)
			return follower_of_trigger(lfirst(cell));
	}
	return NULL;
}

static Target
read_target(Oid relid, Oid trigger)
{
	const Follower *follower = find_follower(relid, trigger);
	Target		target = {.trigger = trigger};

	if (follower == NULL)
		return target;
	target.attnum = follower->column->attnum;
	target.type = getBaseType(follower->column->type);

	if (follower->column->draw.tag != NULL)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(targets_context);

		target.tag = cstring_to_text(follower->column->draw.tag);
		MemoryContextSwitchTo(caller_context);
		target.may_skip = column_may_raise_tag(follower->column);
		target.fingerprint = follower->fingerprint;
		target.is_node = !tags_are_known_local();
		target.is_shared = applying_replicated_change() && cluster_is_shared();
	}
	return target;
}

static const Target *
find_target(const TriggerData *event)
{
	Oid			trigger = event->tg_trigger->tgoid;
	Target	   *target;

	tag_acl_notice_changes();
	followers_notice_changes();
	if (targets_version != cache_version)
		forget_targets();

	if ((target = hash_search(targets, &trigger, HASH_FIND, NULL)) == NULL)
	{
		Target		read = read_target(RelationGetRelid(event->tg_relation), trigger);

		target = hash_search(targets, &trigger, HASH_ENTER, NULL);
		*target = read;
	}
	return target;
}

static pg_noinline TriggerSite *
prepare_site(FunctionCallInfo fcinfo)
{
	const TriggerData *event = (const TriggerData *) fcinfo->context;
	const Target *target;
	MemoryContext executor_memory;
	TriggerSite *site;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_AFTER(event->tg_event) ||
		!TRIGGER_FIRED_FOR_ROW(event->tg_event) || !TRIGGER_FIRED_BY_INSERT(event->tg_event))
		ereport(ERROR,
				errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("leaf_follow_row() must be fired after each row that is inserted"),
				errhint("Use leaf_follow() to make the trigger."));

	target = find_target(event);
	executor_memory = event->tg_trigslot->tts_mcxt;
	site = MemoryContextAlloc(executor_memory, sizeof(TriggerSite));
	*site = (TriggerSite) {
		.attnum = target->attnum,
		.type = target->type,
		.drawn_up_to = NO_ID,
		.passes_over = target->is_node || target->is_shared,
	};
	if (AttributeNumberIsValid(target->attnum))
		site->ids = statement_ids(executor_memory, target->tag, target->may_skip,
								  site->passes_over || !target->may_skip ? target->fingerprint : 0);

	if (target->may_skip)
	{
		int64		last_id = session_tag_get_again(PointerGetDatum(target->tag))->last_id;

		site->drawn_up_to = last_id != NO_ID ? last_id : -1;
	}
	fcinfo->flinfo->fn_extra = site;
	return site;
}

static inline void
note_id(InsertedIds *ids, int64 id)
{
	ids->lowest = Min(ids->lowest, id);
	ids->highest = Max(ids->highest, id);
	ids->last = id;
	ids->sum += id_weight(id);
}

/* The buffer may be gone before the next request, so an ID above it is recorded. */
static void
pass_over(const TriggerSite *site, int64 id)
{
	Stripe		stripe = cluster_source()->stripe;

	if (tag_pass_over(site->tag, id) && id % stripe.increment == stripe.offset)
		site->ids->highest_passed_over = Max(site->ids->highest_passed_over, id);
}

static void
note_supplied_id(TriggerSite *site, int64 id)
{
	if (unlikely(site->tag == NULL))
	{
		site->stray_from = stray_limit(site->ids->tag);
		site->tag = MemoryContextStrdup(GetMemoryChunkContext(site), text_to_cstring(site->ids->tag));
	}
	if (unlikely(id >= site->stray_from))
	{
		check_stray_id(site->tag, id, site->stray_from);
		site->stray_from = NO_ID;
	}

	if (site->passes_over)
		pass_over(site, id);
	else
		note_id(site->ids, id);
}

Datum
leaf_follow_row(PG_FUNCTION_ARGS)
{
	const TriggerData *event = (const TriggerData *) fcinfo->context;
	TriggerSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL || !TRIGGER_FIRED_BY_INSERT(event->tg_event)))
		site = prepare_site(fcinfo);

	if (site->ids != NULL)
	{
		bool		isnull;
		Datum		value = slot_getattr(event->tg_trigslot, site->attnum, &isnull);
		int64		id = isnull ? -1 : id_from_value(value, site->type);

		if (id > site->drawn_up_to)
			note_supplied_id(site, id);
		else if (id >= 0)
			note_id(site->ids, id);
	}
	return PointerGetDatum(NULL);
}
