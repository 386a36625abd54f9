/*-------------------------------------------------------------------------
 *
 * leaf_reading.h
 *	  The record of which followed columns have been read.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_READING_H
#define LEAF_READING_H

#include "nodes/pg_list.h"
#include "storage/block.h"
#include "storage/itemptr.h"

/* A row of leaf_reading; see key/reading.c */
typedef struct Reading
{
	uint64		fingerprint;	/* of the follower */
	uint64		context;		/* where it holds; 0 if everywhere */
	BlockNumber next_block;		/* InvalidBlockNumber once it is complete */
	int64		highest;
	ItemPointerData address;
} Reading;

/* Lists hold Reading pointers.  Under an outdated catalog, nothing is kept. */
extern List *readings_of_tag(const char *tag);
extern void reading_add(const char *tag, Reading *reading);

/* Unlike an addition, these are part of the transaction. */
extern void readings_delete(const List *readings);
extern void readings_forget_tag(const char *tag);

#endif							/* LEAF_READING_H */
