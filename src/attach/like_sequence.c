/*-------------------------------------------------------------------------
 *
 * like_sequence.c
 *	  How far an allocator's own sequences have got.
 *
 * After a migration, a node may attach a column before its allocator does.  The tag
 * that it makes must then start above the allocator's like sequence, which has
 * counted by itself and goes on doing so for a while.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "attach/attach.h"
#include "attach/private.h"
#include "cluster/cluster.h"
#include "remote/remote.h"
#include "segment/segment.h"

PG_FUNCTION_INFO_V1(leaf_sequence_positions);

/* The allocator's answer to this statement: a tag and a position in each row */
static MemoryContext positions_context;
static TimestampTz asked_at;
static char **positions;
static int	position_count;

/* On the allocator */
Datum
leaf_sequence_positions(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	List	   *sequences;
	ListCell   *cell;

	admin_check_caller();
	InitMaterializedSRF(fcinfo, 0);
	sequences = user_sequences();
	foreach(cell, sequences)
	{
		const UserSequence *sequence = lfirst(cell);
		int64		used;

		if (block_count_used(sequence, true, &used))
		{
			Datum		values[] = {CStringGetTextDatum(sequence->tag), Int64GetDatum(sequence->block.start + used)};
			bool		nulls[lengthof(values)] = {0};

			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		}
	}
	return (Datum) 0;
}

/* An allocator that awaits its update cannot tell. */
static void
ask_for_positions(void)
{
	RemoteQuery query = {0};
	MemoryContext caller_context;

	allocator_connect(cluster_allocator(), cluster_source()->allocator_id);
	query.sql = "SELECT FROM pg_catalog.pg_proc WHERE proname OPERATOR(pg_catalog.=) 'leaf_sequence_positions' LIMIT 1";
	connection_query_rows(&query, &position_count, 0);
	if (position_count == 0)
		return;

	query.sql = psprintf("SELECT * FROM %s.leaf_sequence_positions() WHERE last_value OPERATOR(pg_catalog.>) 1", allocator_schema());
	caller_context = MemoryContextSwitchTo(positions_context);
	positions = connection_query_rows(&query, &position_count, 2);
	MemoryContextSwitchTo(caller_context);
}

/* On a node; NO_HIGHEST_ID unless we are about to make the tag, and there is such a sequence */
int64
allocator_sequence_position(const char *tag)
{
	int64		max_id;

	if (!tag_inspect_on_allocator(tag, &max_id) || max_id >= 0)
		return NO_HIGHEST_ID;
	if (positions_context == NULL)
		positions_context = AllocSetContextCreate(TopMemoryContext, "leaf sequence positions", ALLOCSET_SMALL_SIZES);
	if (asked_at != GetCurrentStatementStartTimestamp())
	{
		MemoryContextReset(positions_context);
		PG_TRY();
		{
			ask_for_positions();
		}
		PG_FINALLY();
		{
			connection_close();
		}
		PG_END_TRY();
		asked_at = GetCurrentStatementStartTimestamp();
	}

	for (char **row = positions; row < positions + 2 * (Size) position_count; row += 2)
	{
		if (row[0] == NULL || row[1] == NULL)
			connection_refuse_reply("a sequence's position is null");
		else if (strcmp(row[0], tag) == 0)
			return pg_strtoint64(row[1]);
	}
	return NO_HIGHEST_ID;
}
