/*-------------------------------------------------------------------------
 *
 * detach.c
 *	  leaf_detach(): a new sequence for a column and all others on its tag, or no
 *	  more bounds on the one that it has.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"

#include "attach/private.h"
#include "key/key.h"
#include "schema/schema.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_detach);

/* The columns on a tag, or a snowflake column and its children in the same layout */
static List *
find_family(List *columns, const void *arg)
{
	const Column *named = arg;
	List	   *family;
	ListCell   *cell;

	if (named->draw.tag != NULL)
		return columns_on_tag(named->draw.tag);

	family = columns_with_children(list_make1(unconstify(Column *, named)));
	foreach(cell, family)
	{
		const Draw *draw = &((const Column *) lfirst(cell))->draw;

		if (draw->generator != GENERATOR_SNOWFLAKE || !layout_equal(&draw->layout, &named->draw.layout))
			family = foreach_delete_current(family, cell);
	}
	return family;
}

/* With the tables locked no insert draws, so the buffered IDs need not leave a gap. */
static int64
highest_in_use(const Detach *detach)
{
	int64		stored = columns_highest_stored(detach->columns);
	int64		drawn;

	if (detach->draw.tag != NULL && tag_name_is_valid(detach->draw.tag))
		tag_give_back(detach->draw.tag);
	drawn = highest_drawn(&detach->draw);
	citus_check_sequence_start(detach->columns, Max(stored, drawn));
	return Max(stored, drawn);
}

/* Returns those that were followed.  Call this before their defaults change. */
List *
columns_stop_following(const List *columns)
{
	List	   *followed = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);

		if (draws_numbers(&column->draw) && column->relkind != RELKIND_VIEW && follow_stop(column))
			followed = lappend(followed, column);
	}
	return followed;
}

/* Find and lock the columns that will move. */
void
detach_open(Detach *detach, Oid relid, const char *name)
{
	const Column *named;

	detach->root = family_open(relid, name, AccessExclusiveLock);

	/* A partition can have a default of its own. */
	LockRelationOid(relid, AccessExclusiveLock);
	check_is_table(relid);
	named = column_named(relid, name);
	if (named == NULL || !draws_numbers(&named->draw))
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("column %s.%s does not draw segment or snowflake IDs", relation_label(relid), quote_identifier(name)),
				errhint("The view leaf_columns lists those that do. Change any other default with ALTER TABLE."));

	detach->draw = named->draw;
	detach->columns = family_lock(detach->root, find_family, named, AccessExclusiveLock);
	citus_prepare_columns(detach->columns);
}

/* Returns the new sequence. */
Oid
detach_column(const Detach *detach)
{
	Oid			sequence = sequence_create_for(detach->columns, detach->root, highest_in_use(detach));
	const char *nextval = psprintf("nextval(%s::regclass)", quote_literal_cstr(relation_label(sequence)));
	ListCell   *cell;

	if (detach->draw.tag != NULL && cluster_is_shared() && cluster_increment() == 1)
		ereport(WARNING,
				errmsg("sequence %s will repeat the IDs that other servers draw from tag \"%s\"",
					   relation_label(sequence), detach->draw.tag),
				errhint("Unless they have stopped, attach the column again."));

	columns_stop_following(detach->columns);
	foreach(cell, detach->columns)
		column_set_default(lfirst(cell), nextval);
	return sequence;
}

/* Returns the first sequence that was confined, or InvalidOid. */
static Oid
release_column(Oid relid, const char *name)
{
	Column	   *column = column_named(partition_root(relid), name);
	List	   *sequences = column != NULL && !draws_numbers(&column->draw) ? user_sequences_of(column) : NIL;
	Oid			first = InvalidOid;
	ListCell   *cell;

	foreach(cell, sequences)
	{
		const UserSequence *sequence = lfirst(cell);

		if (sequence->confinement == UNCONFINED)
			continue;
		release_sequence(sequence->relid);
		if (!OidIsValid(first))
			first = sequence->relid;
	}
	return first;
}

Datum
leaf_detach(PG_FUNCTION_ARGS)
{
	Detach		detach;
	Oid			sequence;

	admin_begin(true);
	check_column_arguments(fcinfo);
	if (OidIsValid(sequence = release_column(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)))))
		PG_RETURN_OID(sequence);

	admin_begin(false);
	detach_open(&detach, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
	sequence = detach_column(&detach);

	if (detach.draw.tag != NULL && tag_exists(detach.draw.tag) && !cluster_is_shared())
		ereport(NOTICE,
				errmsg("tag \"%s\" remains, and its next IDs are also those of sequence %s",
					   detach.draw.tag, relation_label(sequence)),
				errhint("Drop it with leaf_drop_tag, unless it serves something other than these tables."));
	PG_RETURN_OID(sequence);
}
