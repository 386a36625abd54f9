/*-------------------------------------------------------------------------
 *
 * queue.c
 *	  Each database's queue of requests.
 *
 * Requests that someone waits for go first, in order of arrival, and each is
 * answered to its own waiter, so no backend can lose a race for IDs forever.
 *
 * A request stays queued while it is served, and the worker works on a copy.
 * So either side may die at any moment: the next worker finds the request
 * again, and an answer to a withdrawn one goes nowhere.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"

#include "request/queue.h"

typedef struct QueueItem
{
	dsa_pointer next;
	uint64		serial;
	Request		request;		/* its two pointers are not valid here */
	Latch	   *waiter;			/* NULL in a background request */
	bool		answered;		/* and so no longer in a list */
	Size		reply_offset;	/* of the Reply, if there is a waiter */
	char		strings[FLEXIBLE_ARRAY_MEMBER]; /* name, then allocator */
} QueueItem;

/* Copy as many whole characters as fit.  NULL is taken as empty. */
void
reply_set_text(char field[REPLY_TEXT_SIZE], const char *text)
{
	const char *whole = text ? text : "";

	strlcpy(field, whole, pg_mbcliplen(whole, (int) strlen(whole), REPLY_TEXT_SIZE - 1) + 1);
}

static Reply *
item_reply(QueueItem *item)
{
	return (Reply *) ((char *) item + item->reply_offset);
}

static void
list_add(RequestList *list, dsa_pointer pointer)
{
	QueueItem  *tail = shmem_address(list->tail);

	*(tail ? &tail->next : &list->head) = pointer;
	list->tail = pointer;
}

static void
list_remove(RequestList *list, dsa_pointer pointer)
{
	dsa_pointer previous = InvalidDsaPointer;
	dsa_pointer *link = &list->head;

	while (*link != pointer)
	{
		previous = *link;
		link = &((QueueItem *) shmem_address(previous))->next;
	}
	*link = ((const QueueItem *) shmem_address(pointer))->next;
	if (list->tail == pointer)
		list->tail = previous;
}

/* Unless it is a background request, queue_withdraw() must follow. */
dsa_pointer
queue_submit(const Request *request)
{
	const char *allocator = request->allocator ? request->allocator : "";
	Size		name_size = strlen(request->name) + 1;
	Size		allocator_size = strlen(allocator) + 1;
	Size		size = MAXALIGN(offsetof(QueueItem, strings) + name_size + allocator_size);
	dsa_pointer pointer = dsa_allocate0(leaf_area, size + (request->in_background ? 0 : sizeof(Reply)));
	QueueItem  *item = shmem_address(pointer);

	item->request = *request;
	item->waiter = request->in_background ? NULL : MyLatch;
	item->reply_offset = size;
	memcpy(item->strings, request->name, name_size);
	memcpy(item->strings + name_size, allocator, allocator_size);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	item->serial = ++leaf_database->last_serial;
	list_add(item->waiter ? &leaf_database->awaited : &leaf_database->background, pointer);
	LWLockRelease(&leaf_shared->lock);
	return pointer;
}

/* Copy the answer, if it has come. */
bool
queue_poll(dsa_pointer pointer, Reply *reply)
{
	QueueItem  *item = shmem_address(pointer);
	bool		answered;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	answered = item->answered;
	LWLockRelease(&leaf_shared->lock);

	if (answered)
		*reply = *item_reply(item);
	return answered;
}

/* Free a request, answered or not. */
void
queue_withdraw(dsa_pointer pointer)
{
	const QueueItem *item = shmem_address(pointer);

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (!item->answered)
		list_remove(&leaf_database->awaited, pointer);
	LWLockRelease(&leaf_shared->lock);
	dsa_free(leaf_area, pointer);
}

/* Copy the first queued request, and return its serial; 0 if there is none. */
uint64
queue_peek(Request *request)
{
	const QueueItem *item;
	uint64		serial = 0;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	item = shmem_address(leaf_database->awaited.head);
	if (item == NULL)
		item = shmem_address(leaf_database->background.head);
	if (item != NULL)
	{
		const char *allocator = item->strings + strlen(item->strings) + 1;

		*request = item->request;
		request->name = pstrdup(item->strings);
		request->allocator = allocator[0] != '\0' ? pstrdup(allocator) : NULL;
		serial = item->serial;
	}
	LWLockRelease(&leaf_shared->lock);
	return serial;
}

/* Take a list's first item off it, if that has the given serial. */
static dsa_pointer
pop_serial(RequestList *list, uint64 serial)
{
	dsa_pointer pointer = list->head;
	const QueueItem *item = shmem_address(pointer);

	if (item == NULL || item->serial != serial)
		return InvalidDsaPointer;
	list_remove(list, pointer);
	return pointer;
}

void
queue_answer(uint64 serial, const Reply *reply)
{
	QueueItem  *awaited;
	dsa_pointer background;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	background = pop_serial(&leaf_database->background, serial);
	awaited = shmem_address(pop_serial(&leaf_database->awaited, serial));
	if (awaited != NULL)
	{
		*item_reply(awaited) = *reply;
		awaited->answered = true;
		SetLatch(awaited->waiter);
	}
	LWLockRelease(&leaf_shared->lock);
	shmem_free(&background);
}

/* Free a dropped database's requests.  Its waiters have withdrawn theirs. */
void
queue_destroy(LeafDatabase *database)
{
	dsa_pointer pointer;

	while (DsaPointerIsValid(pointer = database->background.head))
	{
		list_remove(&database->background, pointer);
		dsa_free(leaf_area, pointer);
	}
}
