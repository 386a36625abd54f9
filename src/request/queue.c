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

#include "request/request.h"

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

static RequestList *
list_for(const Request *request)
{
	if (request->in_background)
		return &leaf_database->background;
	return TransactionIdIsValid(request->contended_by) ? &leaf_database->contended : &leaf_database->awaited;
}

static void
list_add(RequestList *list, dsa_pointer pointer)
{
	QueueItem  *tail = shmem_address(list->tail);

	((QueueItem *) shmem_address(pointer))->next = InvalidDsaPointer;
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
	list_add(list_for(request), pointer);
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
		list_remove(list_for(&item->request), pointer);
	LWLockRelease(&leaf_shared->lock);
	dsa_free(leaf_area, pointer);
}

static void
copy_item(const QueueItem *item, QueuedRequest *copy)
{
	const char *allocator = item->strings + strlen(item->strings) + 1;

	copy->serial = item->serial;
	copy->request = item->request;
	copy->request.name = pstrdup(item->strings);
	copy->request.allocator = allocator[0] != '\0' ? pstrdup(allocator) : NULL;
}

static int
copy_list(const RequestList *list, QueuedRequest *copies, int limit)
{
	int			count = 0;

	for (const QueueItem *item = shmem_address(list->head); item != NULL && count < limit; item = shmem_address(item->next))
		copy_item(item, &copies[count++]);
	return count;
}

/* Copy the first requests, other than contended ones, and say how many. */
int
queue_peek(QueuedRequest *copies, int limit)
{
	int			count;

	LWLockAcquire(&leaf_shared->lock, LW_SHARED);
	count = copy_list(&leaf_database->awaited, copies, limit);
	count += copy_list(&leaf_database->background, copies + count, limit - count);
	LWLockRelease(&leaf_shared->lock);
	return count;
}

/* Copy a contended request, if there is one.  They take turns. */
bool
queue_peek_contended(QueuedRequest *copy)
{
	RequestList *list = &leaf_database->contended;
	dsa_pointer first;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	if (DsaPointerIsValid(first = list->head))
	{
		copy_item(shmem_address(first), copy);
		list_remove(list, first);
		list_add(list, first);
	}
	LWLockRelease(&leaf_shared->lock);
	return DsaPointerIsValid(first);
}

/* Take a request off its list, unless it has been withdrawn. */
static dsa_pointer
unlink_request(const QueuedRequest *copy)
{
	RequestList *list = list_for(&copy->request);
	dsa_pointer pointer = list->head;
	const QueueItem *item;

	while ((item = shmem_address(pointer)) != NULL && item->serial != copy->serial)
		pointer = item->next;
	if (item != NULL)
		list_remove(list, pointer);
	return pointer;
}

void
queue_answer(const QueuedRequest *copy, const Reply *reply)
{
	dsa_pointer pointer;
	Latch	   *waiter = NULL;

	LWLockAcquire(&leaf_shared->lock, LW_EXCLUSIVE);
	pointer = unlink_request(copy);
	if (DsaPointerIsValid(pointer) && !copy->request.in_background)
	{
		QueueItem  *item = shmem_address(pointer);

		*item_reply(item) = *reply;
		item->answered = true;
		waiter = item->waiter;
	}
	LWLockRelease(&leaf_shared->lock);

	if (waiter != NULL)
		SetLatch(waiter);
	else
		shmem_free(&pointer);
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
