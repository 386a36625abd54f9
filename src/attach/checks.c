/*-------------------------------------------------------------------------
 *
 * checks.c
 *	  Why a column cannot take a generator.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "key/key.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "snowflake/snowflake.h"

#define UUID_HEX_DIGITS 32

void
attach_check_types(const Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->columns)
	{
		const Column *column = lfirst(cell);
		ColumnType	type = column_type(column);

		if (column->is_generated)
			ereport(ERROR,
					errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column %s is a generated column", column_label(column)),
					errhint("Make it a plain column first, with ALTER TABLE ... DROP EXPRESSION."));
		if (draws_numbers(&attach->draw) ? !type.holds_numbers : (type.base != UUIDOID && !type.is_text))
			ereport(ERROR,
					errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column %s of type %s cannot hold %s IDs", column_label(column),
						   format_type_with_typemod(column->type, column->typmod),
						   generator_name(attach->draw.generator)),
					errhint("Use segment or snowflake for a number or text column, and %s for a uuid or text column.",
							attach->draw.generator == GENERATOR_UUIDV7 ? "uuidv7" : "uuid"));
	}
}

static void
check_outside_extensions(Oid relid)
{
	Oid			extension = getExtensionOfObject(RelationRelationId, relid);

	if (OidIsValid(extension))
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s belongs to extension \"%s\"", relation_label(relid), get_extension_name(extension)));
}

/* A user's column can share a sequence with an extension's. */
void
attach_check_outside_extensions(const Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->columns)
		check_outside_extensions(((const Column *) lfirst(cell))->relid);
	foreach(cell, attach->sequences)
		check_outside_extensions(lfirst_oid(cell));
}

static void
check_sequence_rights(Column *column)
{
	List	   *sequences = sequences_of(list_make1(column));
	ListCell   *cell;

	foreach(cell, sequences)
	{
		if (!old_sequence_is_usable_by(lfirst_oid(cell), column->relowner))
			ereport(ERROR,
					errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("role %s, which owns %s, has no right to sequence %s",
						   quote_identifier(GetUserNameFromId(column->relowner, false)),
						   relation_label(column->relid), relation_label(lfirst_oid(cell))),
					errhint("Grant it USAGE on the sequence, or change the default."));
	}
}

/*
 * Anyone can write a default that names any sequence.  That must not win its
 * author the tag, nor let the author's rows decide where the tag starts.  A
 * partition is there by the will of its table's owner.
 */
void
attach_check_sequence_rights(const Attach *attach)
{
	ListCell   *cell;

	foreach(cell, attach->columns)
	{
		if (!((const Column *) lfirst(cell))->relispartition)
			check_sequence_rights(lfirst(cell));
	}
}

/* A sequence passes such a row by, where a tag would go on above it. */
void
attach_check_strays(const Attach *attach, int64 stored, int64 drawn)
{
	int64		first_stray = stray_ids_from(attach->columns);

	if (stored >= first_stray && drawn < first_stray)
		ereport(ERROR,
				errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("column %s holds ID %lld, far above its sequence", column_label(attach->root), (long long) stored),
				errdetail("New IDs would go on from there, and soon run out."),
				errhint("Renumber that row or widen the column. To attach the column all the same, use leaf_attach()."));
}

static char *
columns_too_short_for_uuids(const List *columns)
{
	List	   *narrow = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (column_type(lfirst(cell)).max_chars < UUID_HEX_DIGITS)
			narrow = lappend(narrow, lfirst(cell));
	}
	return narrow != NIL ? columns_label(narrow) : NULL;
}

/* The columns, and those that reference them, must hold the widest snowflake or UUID. */
void
attach_check_width(const Attach *attach)
{
	const List *holders = columns_with_references(attach->columns);
	bool		numbers = draws_numbers(&attach->draw);
	const char *narrow = numbers ?
	columns_narrower_than(holders, layout_max_id(&attach->draw.layout)) : columns_too_short_for_uuids(holders);

	if (narrow != NULL)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("columns are too narrow for %s IDs: %s", generator_name(attach->draw.generator), narrow),
				errhint("Change their type to %s first, or use the segment generator.", numbers ? "bigint" : "text"));
}

/* Advice on the named layouts whose IDs are by now above a number */
static const char *
layouts_above(int64 highest)
{
	int64		now = wall_clock_ms();
	StringInfoData names;

	initStringInfo(&names);
	for (const NamedLayout *named = named_layouts; named->name != NULL; named++)
	{
		const Layout *layout = named->layout;
		bool		is_alias = strcmp(layout_to_cstring(layout), named->name) != 0;

		if (!is_alias && layout_holds_time(layout, now) && layout_pack(layout, now, 0, 0) > highest)
			appendStringInfo(&names, "%s '%s'", names.len == 0 ? "layout" : " or", named->name);
	}
	return names.len > 0 ? names.data : "a layout with an earlier epoch";
}

/* Drawing also shows that this server can use the layout at all. */
void
attach_check_layout_ahead(const Layout *layout, int64 highest)
{
	if (draw_snowflake(layout) <= highest)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("existing IDs are ahead of snowflake layout \"%s\"", layout_to_cstring(layout)),
				errdetail("They reach %lld, so the layout would repeat them.", (long long) highest),
				errhint("Use %s, or the segment generator.", layouts_above(highest)));
}

/* Without the worker, every insert would fail. */
void
attach_check_workers(const Attach *attach)
{
	bool		needs_worker = attach->draw.generator == GENERATOR_SEGMENT ||
	(attach->draw.generator == GENERATOR_SNOWFLAKE && cluster_worker_id_is_leased());

	if (needs_worker && max_worker_processes == 0)
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("cannot attach a column on a server that can run no background worker"),
				errhint("Increase max_worker_processes, which is 0."));
}
