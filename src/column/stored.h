/*-------------------------------------------------------------------------
 *
 * stored.h
 *	  The highest ID that users' columns hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_STORED_H
#define LEAF_STORED_H

#include "catalog/column_default.h"

/* Stands for a highest ID where there is none; Max() ignores it. */
#define NO_HIGHEST_ID INT64CONST(-1)

extern int64 columns_highest_stored(List *columns);

#endif							/* LEAF_STORED_H */
