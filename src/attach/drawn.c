/*-------------------------------------------------------------------------
 *
 * drawn.c
 *	  How far the generator that a column leaves has got.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "attach/private.h"
#include "segment/segment.h"

int64
draw_snowflake(const Layout *layout)
{
	return DatumGetInt64(OidFunctionCall1(leaf_function_oid(FUNCTION_SNOWFLAKE_IN_LAYOUT), PointerGetDatum(layout)));
}

/* A bound on the IDs that a generator has handed out.  A tag stays locked. */
int64
highest_drawn(const Draw *draw)
{
	if (draw->generator == GENERATOR_SEGMENT && tag_name_is_valid(draw->tag))
	{
		int64		max_id = tag_lock(draw->tag);

		return Max(max_id - 1, NO_HIGHEST_ID);
	}
	if (draw->generator == GENERATOR_SNOWFLAKE && wall_clock_ms() < layout_end_ms(&draw->layout))
		return draw_snowflake(&draw->layout);
	return NO_HIGHEST_ID;
}
