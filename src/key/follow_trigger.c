/*-------------------------------------------------------------------------
 *
 * follow_trigger.c
 *	  The row trigger of a followed column.
 *
 * It fires after the insert, since COPY gives up its batches for a trigger that
 * fires before.  It only takes note of each ID; see follow_statement.c.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "acl/acl.h"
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
	char	   *tag;			/* NULL for a snowflake column */
} Target;

/* Kept in fn_extra */
typedef struct TriggerSite
{
	AttrNumber	attnum;
	Oid			type;
	InsertedIds *ids;			/* NULL if there is nothing to follow */
} TriggerSite;

static MemoryContext targets_context;
static HTAB *targets;
static uint64 targets_version;

/* The last idle trigger's tag, which a table's partitions all share */
static const char *idle_tag;

static void
forget_targets(void)
{
	HASHCTL		control = {.keysize = sizeof(Oid), .entrysize = sizeof(Target)};

	if (targets_context == NULL)
		targets_context = AllocSetContextCreate(TopMemoryContext, "leaf followed columns", ALLOCSET_SMALL_SIZES);
	idle_tag = NULL;
	MemoryContextReset(targets_context);
	control.hcxt = targets_context;
	targets = hash_create("leaf followed columns", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	targets_version = cache_version;
}

static Target
read_target(Oid relid, Oid trigger)
{
	const Column *column = follow_column_of(relid, trigger);

	if (column == NULL)
		return (Target) {.trigger = trigger};
	return (Target) {
		.trigger = trigger,
		.attnum = column->attnum,
		.type = getBaseType(column->type),
		.may_skip = follow_may_act(column),
		.tag = column->draw.tag != NULL ? MemoryContextStrdup(targets_context, column->draw.tag) : NULL,
	};
}

/* Rows that do not move the trigger's tag must be read if their column returns to it. */
static void
note_if_idle(const Trigger *trigger, const Target *target)
{
	const char *tag = trigger->tgnargs > 1 ? trigger->tgargs[1] : NULL;

	if (tag == NULL || (target->tag != NULL && strcmp(target->tag, tag) == 0 && target->may_skip))
		return;
	if (idle_tag == NULL || strcmp(idle_tag, tag) != 0)
	{
		follow_note_idle(tag);
		idle_tag = MemoryContextStrdup(targets_context, tag);
	}
}

static const Target *
find_target(const TriggerData *event)
{
	Oid			trigger = event->tg_trigger->tgoid;
	Target	   *target;

	follow_map_refresh();
	tag_acl_notice_changes();
	if (targets_version != cache_version)
		forget_targets();

	if ((target = hash_search(targets, &trigger, HASH_FIND, NULL)) == NULL)
	{
		Target		read = read_target(RelationGetRelid(event->tg_relation), trigger);

		note_if_idle(event->tg_trigger, &read);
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
	*site = (TriggerSite) {.attnum = target->attnum, .type = target->type};
	if (AttributeNumberIsValid(target->attnum))
		site->ids = statement_ids(executor_memory, target->tag, target->may_skip);
	fcinfo->flinfo->fn_extra = site;
	return site;
}

static inline void
note_id(InsertedIds *ids, int64 id)
{
	if (id < 0)
		return;
	ids->lowest = Min(ids->lowest, id);
	ids->highest = Max(ids->highest, id);
	ids->last = id;
	ids->sum += id_weight(id);
}

Datum
leaf_follow_row(PG_FUNCTION_ARGS)
{
	const TriggerData *event = (const TriggerData *) fcinfo->context;
	const TriggerSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL || !TRIGGER_FIRED_BY_INSERT(event->tg_event)))
		site = prepare_site(fcinfo);

	if (site->ids != NULL)
	{
		bool		isnull;
		Datum		value = slot_getattr(event->tg_trigslot, site->attnum, &isnull);

		if (!isnull)
			note_id(site->ids, id_from_value(value, site->type));
	}
	return PointerGetDatum(NULL);
}
