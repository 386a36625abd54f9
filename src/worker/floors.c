/*-------------------------------------------------------------------------
 *
 * floors.c
 *	  Writing a node's floors to leaf_floor.
 *
 * A floor is written before its range is used, unless its row is locked.  Then the
 * range is used anyway, and the worker tries again until it succeeds.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/leaf_floor.h"
#include "segment/buffer_table.h"
#include "worker/floors.h"

static void
store(const char *tag, int64 floor)
{
	bool		unstored = floors_can_be_stored() && !floor_raise(tag, floor);
	TagBuffer  *buffer = buffer_find(tag);

	leaf_database->has_unstored_floors |= unstored;
	if (buffer != NULL)
	{
		buffer->floor_is_unstored = unstored;
		buffer_unlock(buffer);
	}
}

void
record_floor(Task *task)
{
	store(task->request->name, task->reply.reservation.range.end);
}

static void
write_floor(Task *task)
{
	TagBuffer  *buffer = buffer_find(task->request->name);
	int64		floor;

	if (buffer == NULL)
		return;
	floor = buffer->floor;
	buffer_unlock(buffer);
	store(task->request->name, floor);
}

const RequestHandler store_floor_handler = {.write = write_floor, .may_be_lost = true};

static bool
has_unstored_floor(TagBuffer *buffer)
{
	return buffer->floor_is_unstored;
}

void
store_unstored_floors(void)
{
	if (leaf_database->has_unstored_floors)
	{
		leaf_database->has_unstored_floors = false;
		round_serve_all(REQUEST_STORE_FLOOR, buffer_table_tags(has_unstored_floor));
	}
}
