/*-------------------------------------------------------------------------
 *
 * column_view.c
 *	  The rows behind the view leaf_columns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "schema/schema.h"

PG_FUNCTION_INFO_V1(leaf_column_generators);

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
