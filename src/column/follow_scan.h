/*-------------------------------------------------------------------------
 *
 * follow_scan.h
 *	  Reading IDs straight from a user's table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FOLLOW_SCAN_H
#define LEAF_FOLLOW_SCAN_H

#include "column/stored.h"

/* Negative for a value that no generator could produce.  "type" is no domain. */
extern int64 id_from_value(Datum value, Oid type);

/*
 * The highest ID that is or may come to be in a column, or NO_HIGHEST_ID.  Reads
 * no child table, and finds nothing in a view or a foreign table.
 */
extern int64 scan_highest(const Column *column);

#endif							/* LEAF_FOLLOW_SCAN_H */
