/*-------------------------------------------------------------------------
 *
 * follow_mark.c
 *	  What is known of a tag's last sync with its followed columns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"

#include "key/private.h"
#include "segment/segment.h"

SyncMark
sync_mark_read(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);
	SyncMark	mark = {.packed = 0};

	if (buffer != NULL)
	{
		mark.packed = buffer->follow_stamp;
		buffer_unlock(buffer);
	}
	return mark;
}

/* Making the buffer, as the draw is about to, spares others the same sync. */
void
sync_mark_write(const char *tag, SyncMark mark)
{
	TagBuffer  *buffer = buffer_enter(tag);

	buffer->follow_stamp = mark.packed;
	buffer_unlock(buffer);
}

/* Have the next backend that checks the tag sync it, though no trigger has changed. */
void
sync_mark_void(const char *tag)
{
	TagBuffer  *buffer = buffer_find(tag);

	if (buffer != NULL)
	{
		SyncMark	mark = {.packed = buffer->follow_stamp};

		mark.stamp = 0;
		buffer->follow_stamp = mark.packed;
		buffer_unlock(buffer);
	}
}

/* A node has no row, and what it has yet to buffer is the allocator's concern. */
TransactionId
last_writer_of_tag(const char *tag)
{
	TransactionId writer = ReadNextTransactionId();
	Table		table;

	alloc_begin(&table, AccessShareLock, NULL);
	if (lookup_tag(&table, tag))
		writer = HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(table.row, false, NULL)->t_data);
	table_end(&table, AccessShareLock);
	return writer;
}

/* Triggers that are newer than this may have missed rows. */
TransactionId
sync_trusted_through(const char *tag, SyncMark mark)
{
	if (mark.packed == 0)
		return last_writer_of_tag(tag);

	/* A busy tag's mark can outlast a wraparound. */
	return TransactionIdPrecedes(mark.through, ReadNextTransactionId()) ? mark.through : FrozenTransactionId;
}
