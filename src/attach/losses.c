/*-------------------------------------------------------------------------
 *
 * losses.c
 *	  What a column loses with its old default and sequences.
 *
 * Whoever names one column is warned.  leaf_attach_all() refuses the column.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/regproc.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "schema/schema.h"

#define MAY_REPEAT "If that kept servers apart, their IDs will repeat unless they are stripes or nodes."

static void
report_risky_loss(const Attach *attach, int elevel, const char *loss, const char *risk, const char *hint)
{
	if (attach->is_bulk)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg_internal("%s", loss),
				risk != NULL ? errdetail("%s", risk) : 0,
				errhint("To attach the column all the same, use leaf_attach()."));
	ereport(elevel,
			errmsg_internal("%s", loss),
			risk != NULL ? errdetail("%s", risk) : 0,
			hint != NULL ? errhint("%s", hint) : 0);
}

static void
report_loss(const Attach *attach, int elevel, const char *loss, const char *hint)
{
	report_risky_loss(attach, elevel, loss, NULL, hint);
}

static char *
default_text(const Column *column)
{
	return TextDatumGetCString(DirectFunctionCall3(pg_get_expr_ext, CStringGetTextDatum(nodeToString(column->expression)),
												   ObjectIdGetDatum(InvalidOid), BoolGetDatum(true)));
}

/* A default cannot reject the IDs that an insert supplies. */
static void
report_always(const Attach *attach, const Column *column)
{
	if (attach->is_bulk)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("column %s is GENERATED ALWAYS, which a default cannot be", column_label(column)),
				errhint("To keep that, use generator => 'sequence'. To let inserts supply IDs, use leaf_attach()."));
	ereport(WARNING,
			errmsg("column %s is no longer GENERATED ALWAYS", column_label(column)),
			errdetail("An ID that an insert supplies is now stored as it is."));
}

/* Report the defaults that are more than one call of a generator or a sequence. */
void
attach_report_defaults(const Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->columns)
	{
		Column	   *column = lfirst(cell);

		if (column->identity == ATTRIBUTE_IDENTITY_ALWAYS && !column->relispartition)
			report_always(attach, column);
		if (column->draw.generator == GENERATOR_UUIDV7 && attach->draw.generator == GENERATOR_UUID)
			report_loss(attach, WARNING,
						psprintf("column %s changes from version 7 UUIDs to random ones", column_label(column)),
						"To keep its IDs in order of time, use the uuidv7 generator.");
		if (column->expression == NULL || column->draw.generator != GENERATOR_NONE || column_is_nextval(column))
			continue;

		/* The catalogs know nothing of a sequence that is named in text. */
		if (column_uses_sequence(column) && sequences_of(list_make1(column)) == NIL)
			ereport(ERROR,
					errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot tell which sequence column %s draws from", column_label(column)),
					errdetail("Its default, %s, looks the sequence up at each call.", default_text(column)),
					errhint("Write this default, and any other on that sequence, as nextval('name'::regclass)."));
		report_loss(attach, NOTICE,
					psprintf("column %s loses its default, %s", column_label(column), default_text(column)), NULL);
	}
}

static void
report_increment(const Attach *attach, const char *sequence, int64 increment)
{
	bool		is_segment = attach->draw.generator == GENERATOR_SEGMENT;
	int32		new_increment = is_segment ? cluster_source()->stripe.increment : 1;

	if (increment == 1 || increment == new_increment)
		return;

	/*
	 * An allocator or worker IDs keep servers apart, but the steps may have
	 * had another purpose.
	 */
	if (is_segment && !attach->on_node)
		report_risky_loss(attach, WARNING,
						  psprintf("sequence %s counts in steps of %lld, but the tag counts in steps of %d",
								   sequence, (long long) increment, new_increment),
						  MAY_REPEAT, "Set leaf.id_increment and leaf.id_offset before the next insert.");
	else
		report_loss(attach, WARNING,
					psprintf("sequence %s counts in steps of %lld, but the new IDs do not", sequence, (long long) increment),
					NULL);
}

static void
report_options(const Attach *attach, const char *sequence, FormData_pg_sequence options)
{
	if (options.seqincrement < 0)
		report_loss(attach, WARNING, psprintf("sequence %s counts down, but the new IDs count up", sequence), NULL);
	else
	{
		report_increment(attach, sequence, options.seqincrement);
		if (sequence_has_bounds(&options, attach->columns))
			report_risky_loss(attach, WARNING,
							  psprintf("sequence %s stays between %lld and %lld, but the new IDs have no such bounds",
									   sequence, (long long) options.seqmin, (long long) options.seqmax),
							  attach->draw.generator == GENERATOR_SEGMENT && !cluster_is_shared() ? MAY_REPEAT : NULL,
							  "If the bounds matter, add a CHECK constraint to the column.");
	}
	if (options.seqcycle)
		report_loss(attach, WARNING, psprintf("sequence %s cycles, but the new IDs never start again", sequence), NULL);
}

/* The sequence must be locked. */
void
attach_report_sequence(const Attach *attach, Oid sequence)
{
	const char *label = relation_label(sequence);
	List	   *functions = functions_naming(sequence);
	const UserSequence *kept = user_sequence_read(sequence);
	ListCell   *cell;

	if (kept != NULL && kept->confinement != UNCONFINED)
		report_loss(attach, NOTICE, psprintf("sequence %s is confined to a block, but attaching with another generator drops it", label), NULL);
	else if (draws_numbers(&attach->draw) || attach->is_bulk)
		report_options(attach, label, old_sequence_options(sequence));

	foreach(cell, functions)
		report_loss(attach, WARNING,
					psprintf("function %s names sequence %s, which attaching drops", format_procedure(lfirst_oid(cell)), label),
					"If the function uses the sequence, change it before it next runs.");
}
