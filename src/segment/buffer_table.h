/*-------------------------------------------------------------------------
 *
 * buffer_table.h
 *	  The shared hash table from a database's tags to their buffers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BUFFER_TABLE_H
#define LEAF_BUFFER_TABLE_H

#include "segment/buffer.h"

/*
 * dshash wants keys of one size, and the longest tag is 512 bytes.  So a
 * search points to its tag, while a stored item has it in its buffer.
 */
typedef struct BufferTableItem
{
	const char *sought;			/* NULL in a stored item */
	dsa_pointer buffer;
} BufferTableItem;

typedef void (*BufferVisitor) (TagBuffer *buffer, void *arg);

/* These return the buffer locked exclusively, for buffer_unlock(). */
extern TagBuffer *buffer_find(const char *tag);
extern TagBuffer *buffer_enter(const char *tag);

extern void buffer_table_discard(const char *tag);
extern void buffer_table_remove(const char *tag);
extern void buffer_table_remove_all(void);
extern void buffer_table_reset_local(bool forget);
extern void buffer_table_visit(BufferVisitor visitor, void *arg);
extern List *buffer_table_tags(bool (*filter) (TagBuffer *buffer));
extern void buffer_table_destroy(dshash_table_handle handle);

static inline void
buffer_unlock(TagBuffer *buffer)
{
	LWLockRelease(&buffer->lock);
}

#endif							/* LEAF_BUFFER_TABLE_H */
