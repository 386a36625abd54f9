/*-------------------------------------------------------------------------
 *
 * column_view.c
 *	  The rows behind the view leaf_columns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "attach/attach.h"
#include "schema/schema.h"
#include "store/store.h"

PG_FUNCTION_INFO_V1(leaf_column_generators);
PG_FUNCTION_INFO_V1(leaf_confined_sequences);

Datum
leaf_column_generators(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	List	   *columns = columns_with_defaults();
	ListCell   *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);
		const Draw *draw = &column->draw;
		bool		has_tag = draw->tag != NULL;

		if (draw->generator != GENERATOR_NONE)
		{
			Datum		values[] = {
				ObjectIdGetDatum(column->relid),
				DirectFunctionCall1(namein, CStringGetDatum(column->name)),
				CStringGetTextDatum(generator_name(draw->generator)),
				has_tag ? CStringGetTextDatum(draw->tag) : (Datum) 0,
				has_tag ? Int64GetDatum(columns_capacity(list_make1(column))) : (Datum) 0,
				PointerGetDatum(&draw->layout),
			};
			bool		nulls[] = {false, false, false, !has_tag, !has_tag, draw->generator != GENERATOR_SNOWFLAKE};

			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		}
	}
	return (Datum) 0;
}

/* Without a column, the row is about the sequence itself. */
static void
put_sequence(const ReturnSetInfo *result, const UserSequence *sequence, const Column *column, bool with_used)
{
	int64		used = 0;
	bool		is_known = with_used && block_count_used(sequence, false, &used);
	Datum		values[] = {
		ObjectIdGetDatum(column != NULL ? column->relid : sequence->relid),
		column != NULL ? DirectFunctionCall1(namein, CStringGetDatum(column->name)) : (Datum) 0,
		CStringGetTextDatum(sequence->tag),
		Int64GetDatum(used),
		Int64GetDatum(sequence->block.end - sequence->block.start),
	};
	bool		nulls[] = {false, column == NULL, false, !is_known, false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* How far a sequence has got is only for those who may read the view. */
Datum
leaf_confined_sequences(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	bool		may_read = pg_class_aclcheck(extension_relid("leaf_columns", false), GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	List	   *sequences = user_sequences();
	ListCell   *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, sequences)
	{
		const UserSequence *sequence = lfirst(cell);
		ListCell   *column;

		if (sequence->confinement == UNCONFINED)
			continue;
		if (sequence->columns == NIL)
			put_sequence(result, sequence, NULL, may_read);
		foreach(column, sequence->columns)
			put_sequence(result, sequence, lfirst(column), may_read);
	}
	return (Datum) 0;
}
