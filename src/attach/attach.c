/*-------------------------------------------------------------------------
 *
 * attach.c
 *	  leaf_attach(): a generator in place of a column's sequence.
 *
 * A column moves with its family: its partitions and inheritance children, and
 * all columns that share a sequence with them.  Their tables and sequences are
 * locked, everything is checked, the generator is put ahead of all IDs that may
 * be in use, and only then are the defaults replaced.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/builtins.h"

#include "attach/private.h"
#include "key/key.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"
#include "snowflake/snowflake.h"

PG_FUNCTION_INFO_V1(leaf_attach);

static List *
find_family(List *columns, const void *arg)
{
	columns = columns_with_children(columns);
	return columns_with_children(list_concat(columns_on_sequences(sequences_of(columns)), columns));
}

static void
lock_sequences(Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->sequences)
	{
		Oid			sequence = lfirst_oid(cell);

		old_sequence_lock(sequence, !attach->dry_run);
		attach_report_sequence(attach, sequence);
		if (attach->is_bulk)
			old_sequence_check_dependents(sequence, attach->columns);
		attach->sequence_users = list_concat_unique_oid(attach->sequence_users, old_sequence_users(sequence));
	}
}

/* Two layouts cannot be compared by their next IDs, and a tag is ahead of itself. */
static bool
must_outrun(const Draw *next, const Draw *previous)
{
	if (previous->generator == GENERATOR_SNOWFLAKE)
		return next->generator == GENERATOR_SEGMENT;
	return previous->tag != NULL && (next->tag == NULL || strcmp(next->tag, previous->tag) != 0);
}

/* The highest ID that the columns hold, or that their old sources may have handed out */
static int64
highest_in_use(const Attach *attach)
{
	int64		stored = columns_highest_stored(attach->columns);
	int64		highest = NO_HIGHEST_ID;
	ListCell   *cell;

	foreach(cell, attach->sequences)
	{
		const UserSequence *sequence = user_sequence_read(lfirst_oid(cell));
		int64		drawn = old_sequence_highest(lfirst_oid(cell));
		int64		reserved = sequence != NULL ? blocks_highest(sequence, attach->on_node) : NO_HIGHEST_ID;

		highest = Max(highest, Max(drawn, reserved));
	}
	foreach(cell, attach->columns)
	{
		const Column *column = lfirst(cell);
		int64		drawn = must_outrun(&attach->draw, &column->draw) ? highest_drawn(&column->draw) : NO_HIGHEST_ID;

		highest = Max(highest, drawn);
	}

	if (attach->is_bulk && attach->draw.generator == GENERATOR_SEGMENT && !attach->was_undone)
		attach_check_strays(attach, stored, highest);
	return Max(stored, highest);
}

static void
prepare_generator(Attach *attach)
{
	int64		highest = draws_numbers(&attach->draw) ? highest_in_use(attach) : NO_HIGHEST_ID;

	if (attach->draw.generator == GENERATOR_SEGMENT)
		attach_prepare_tag(attach, highest);
	else
		attach_check_width(attach);
	if (attach->draw.generator == GENERATOR_SNOWFLAKE)
		attach_check_layout_ahead(&attach->draw.layout, highest);
}

/* The default that makes a column draw so */
static char *
generator_call(const Draw *draw, const Column *column)
{
	const char *schema = extension_schema_name();
	char	   *uuid;

	if (draw->generator == GENERATOR_SEGMENT)
		return psprintf("%s.%s(%s::text)", schema, draw->is_key ? "leaf_next_key" : "leaf_next_id",
						quote_literal_cstr(draw->tag));
	if (draw->generator == GENERATOR_SNOWFLAKE && layout_equal(&draw->layout, &layout_default))
		return psprintf("%s.snowflake_next_id()", schema);
	if (draw->generator == GENERATOR_SNOWFLAKE)
		return psprintf("%s.snowflake_next_id(%s::%s.snowflake_layout)",
						schema, quote_literal_cstr(layout_to_cstring(&draw->layout)), schema);

	uuid = draw->generator == GENERATOR_UUID ? pstrdup("gen_random_uuid()") : psprintf("%s.leaf_uuidv7()", schema);
	return column_type(column).is_text ? psprintf("replace(%s::text, '-', '')", uuid) : uuid;
}

/* The old defaults hold on to the sequences, and an identity keeps a new default out. */
static void
replace_defaults(const Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->columns)
	{
		const Column *column = lfirst(cell);

		if (!column->identity)
			column_set_default(column, generator_call(&attach->draw, column));
	}
	foreach(cell, attach->sequences)
		old_sequence_drop(lfirst_oid(cell));

	foreach(cell, attach->columns)
	{
		const Column *column = lfirst(cell);

		if (column->identity)
			column_set_default(column, generator_call(&attach->draw, column));
	}
}

/* The columns are read again for their new defaults. */
static void
start_following(const List *columns)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (column->relkind != RELKIND_VIEW)
			follow_start(column_read(column->relid, column->attnum));
	}
}

/*
 * A column that already draws from a tag keeps it, and the function through which
 * it does.  Shards must agree on a name, whatever tables each has had.
 */
static void
choose_tag(Attach *attach)
{
	const Column *column = attach->root;
	Draw	   *draw = &attach->draw;

	if (draw->tag == NULL)
		draw->tag = column->draw.tag;
	if (draw->tag == NULL)
		draw->tag = attach->is_bulk && !attach->on_node ? column_free_tag(column) : column_own_tag(column);
	tag_name_check(draw->tag);
	draw->is_key |= column->draw.is_key;
}

/* Find and lock the columns that will move. */
void
attach_open(Attach *attach, Oid relid, const char *name)
{
	attach->root = family_open(relid, name, attach_lock_mode(attach));
	attach->columns = family_lock(attach->root, find_family, NULL, attach_lock_mode(attach));
	attach->sequences = sequences_of(attach->columns);
}

void
attach_column(Attach *attach)
{
	if (attach->draw.generator == GENERATOR_SEGMENT)
		choose_tag(attach);

	citus_prepare_columns(attach->columns);
	attach_check_types(attach);
	attach_check_workers(attach);
	if (attach->is_bulk)
	{
		attach_check_outside_extensions(attach);
		attach_check_sequence_rights(attach);
	}
	attach_report_defaults(attach);
	lock_sequences(attach);
	prepare_generator(attach);

	if (!attach->dry_run)
	{
		List	   *followed = columns_stop_following(attach->columns);

		replace_defaults(attach);
		if (draws_numbers(&attach->draw))
			start_following(attach->is_bulk && attach_all_follows() ? attach->columns : followed);
	}
}

static Generator
generator_from_name(const char *name, bool offer_tag)
{
	const char *hint = offer_tag ? "To name a tag, write tag => 'name'." : NULL;

	if (pg_strcasecmp(name, "sequence") == 0)
		return GENERATOR_NONE;
	for (Generator generator = GENERATOR_SEGMENT; generator <= GENERATOR_UUIDV7; generator++)
	{
		if (pg_strcasecmp(name, generator_name(generator)) == 0)
			return generator;
	}
	for (const NamedLayout *named = named_layouts; named->name != NULL; named++)
	{
		if (pg_strcasecmp(name, named->name) == 0)
			hint = psprintf("To use that layout, write 'snowflake', layout => '%s'.", named->name);
	}
	ereport(ERROR,
			errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("generator must be 'segment', 'sequence', 'snowflake', 'uuid' or 'uuidv7'"),
			hint != NULL ? errhint("%s", hint) : 0);
}

/* Read and check the arguments that say how to draw.  tag_arg is -1 if there is none. */
Draw
attach_read_draw(FunctionCallInfo fcinfo, int generator_arg, int tag_arg, int layout_arg)
{
	const char *name = PG_ARGISNULL(generator_arg) ? "" : TextDatumGetCString(PG_GETARG_DATUM(generator_arg));
	Draw		draw = {.generator = generator_from_name(name, tag_arg >= 0)};

	if (tag_arg >= 0 && !PG_ARGISNULL(tag_arg))
		draw.tag = TextDatumGetCString(PG_GETARG_DATUM(tag_arg));
	if (draw.tag != NULL && draw.generator != GENERATOR_SEGMENT)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("only the segment generator takes a tag"),
				errhint("To name a snowflake layout, write layout => 'name'."));

	check_not_null(fcinfo, layout_arg, "layout");
	draw.layout = *PG_GETARG_LAYOUT(layout_arg);
	if (draw.generator != GENERATOR_SNOWFLAKE && !layout_equal(&draw.layout, &layout_default))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("only the snowflake generator takes a layout"));
	return draw;
}

/* Returns the tag of its sequence, or NULL on a lone server. */
static char *
confine_column(Oid relid, const char *name, bool on_node)
{
	bool		is_wanted = blocks_are_wanted();
	Column	   *column = family_open(relid, name, AccessShareLock);
	List	   *sequences = user_sequences_of(column);
	Confine		confine = {.on_node = on_node};
	ListCell   *cell;

	if (sequences == NIL)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("column %s has no sequence to confine", column_label(column)),
				errhint("Make it a serial or identity column of a permanent table, or use another generator."));
	if (!is_wanted)
		return NULL;
	foreach(cell, sequences)
		confine_sequence(((const UserSequence *) lfirst(cell))->relid, &confine);
	return ((const UserSequence *) linitial(sequences))->tag;
}

Datum
leaf_attach(PG_FUNCTION_ARGS)
{
	Attach		attach = {.on_node = admin_begin(true)};

	attach.draw = attach_read_draw(fcinfo, 2, 3, 4);
	check_column_arguments(fcinfo);
	if (keeps_sequence(&attach.draw))
		attach.draw.tag = confine_column(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)), attach.on_node);
	else
	{
		attach_open(&attach, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
		attach_column(&attach);
	}

	if (attach.draw.tag == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(attach.draw.tag));
}
