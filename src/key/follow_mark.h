/*-------------------------------------------------------------------------
 *
 * follow_mark.h
 *	  What is known of a tag's last sync with its followed columns.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_MARK_H
#define LEAF_FOLLOW_MARK_H

/* What a buffer keeps of its last sync; all zero if it has had none */
typedef union SyncMark
{
	struct
	{
		uint32		stamp;		/* sum of the followers'; idle ones count
								 * twice */
		TransactionId through;	/* it saw the work of all up to this one */
	};
	uint64		packed;
} SyncMark;

extern SyncMark sync_mark_read(const char *tag);
extern void sync_mark_write(const char *tag, SyncMark mark);
extern void sync_mark_void(const char *tag);

extern TransactionId last_writer_of_tag(const char *tag);
extern TransactionId sync_trusted_through(const char *tag, SyncMark mark);

#endif							/* LEAF_FOLLOW_MARK_H */
