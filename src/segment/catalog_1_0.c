/*-------------------------------------------------------------------------
 *
 * catalog_1_0.c
 *	  Functions that only the catalog of release 1.0.0 names.
 *
 * A database that has not run ALTER EXTENSION leaf UPDATE administers its tags in
 * PL/pgSQL, which calls these.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "cluster/cluster.h"
#include "runtime/runtime.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_begin_admin);
PG_FUNCTION_INFO_V1(leaf_begin_edit);
PG_FUNCTION_INFO_V1(leaf_no_such_tag);
PG_FUNCTION_INFO_V1(leaf_discard);
PG_FUNCTION_INFO_V1(leaf_lowest_buffered);
PG_FUNCTION_INFO_V1(leaf_stripe);

Datum
leaf_begin_admin(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(admin_begin(PG_GETARG_BOOL(0)));
}

Datum
leaf_begin_edit(PG_FUNCTION_ARGS)
{
	admin_begin_edit(PG_GETARG_BOOL(0));
	PG_RETURN_VOID();
}

Datum
leaf_no_such_tag(PG_FUNCTION_ARGS)
{
	report_missing_tag(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

Datum
leaf_discard(PG_FUNCTION_ARGS)
{
	admin_check_caller();
	buffer_table_discard(tag_from_datum(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

Datum
leaf_lowest_buffered(PG_FUNCTION_ARGS)
{
	int64		lowest;

	admin_check_caller();
	lowest = tag_lowest_buffered(tag_from_datum(PG_GETARG_DATUM(0)));
	if (lowest == NO_ID)
		PG_RETURN_NULL();
	PG_RETURN_INT64(lowest);
}

Datum
leaf_stripe(PG_FUNCTION_ARGS)
{
	Stripe		stripe = cluster_source()->stripe;
	Datum		values[] = {Int32GetDatum(stripe.increment), Int32GetDatum(stripe.offset)};

	return result_row(fcinfo, values, NULL);
}
