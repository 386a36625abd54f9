/*-------------------------------------------------------------------------
 *
 * floors.c
 *	  Writing a node's floors to leaf_floor.
 *
 * A floor is written before its range is used, unless its row is locked.  Then the
 * range is used anyway, and the worker tries again until it succeeds.  A standby
 * keeps its floors in the buffers, and writes them once it is promoted.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"

#include "cluster/cluster.h"
#include "segment/segment.h"
#include "store/store.h"
#include "worker/private.h"

/* Say whether it is stored. */
static bool
store(const char *tag, int64 floor)
{
	bool		stored = !RecoveryInProgress() && floor_raise(tag, floor);
	TagBuffer  *buffer = buffer_find(tag);

	leaf_database->has_unstored_floors |= !stored;
	if (buffer != NULL)
	{
		buffer->floor_is_unstored = !stored;
		buffer_unlock(buffer);
	}
	return stored;
}

void
record_floor(Task *task)
{
	mark_as_node();
	store(task->request->name, task->reply.reservation.range.end);
}

/*
 * Make sure that a tag's floor would survive its buffer; false if it would not.  A
 * standby may have had as high a one from its primary by now.
 */
bool
floor_outlasts_buffer(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	int64		unstored;
	int64		max_id;

	if (buffer == NULL)
		return true;
	unstored = buffer->floor_is_unstored ? buffer->floor : 0;
	buffer_unlock(buffer);
	if (unstored == 0 || store(tag, unstored))
		return true;

	alloc_inspect(tag, &max_id);
	return Max(max_id, floor_read(tag)) >= unstored;
}

static void
write_floor(Task *task)
{
	floor_outlasts_buffer(task->request->name);
}

static const RequestHandler store_floor_handler = {.write = write_floor, .may_be_lost = true};

static bool
has_unstored_floor(TagBuffer *buffer)
{
	return buffer->floor_is_unstored;
}

void
store_unstored_floors(void)
{
	if (leaf_database->has_unstored_floors && !RecoveryInProgress())
	{
		leaf_database->has_unstored_floors = false;
		round_serve_all(&store_floor_handler, buffer_table_tags(has_unstored_floor));
	}
}
