/*-------------------------------------------------------------------------
 *
 * buffer_table.h
 *	  The shared hash table from a database's tags to their entries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BUFFER_TABLE_H
#define LEAF_BUFFER_TABLE_H

#include "segment/buffer.h"

typedef void (*EntryVisitor) (Entry *entry, void *arg);

/* These return the entry locked exclusively, for directory_unlock(). */
extern Entry *directory_find(const char *tag);
extern Entry *directory_enter(const char *tag);

extern void directory_discard(const char *tag);
extern void directory_remove(const char *tag);
extern void directory_remove_all(void);
extern void directory_visit(EntryVisitor visitor, void *arg);
extern void directory_destroy(dshash_table_handle handle);

static inline void
directory_unlock(Entry *entry)
{
	LWLockRelease(&entry->lock);
}

#endif							/* LEAF_BUFFER_TABLE_H */
