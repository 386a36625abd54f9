/*-------------------------------------------------------------------------
 *
 * stored.h
 *	  The highest ID that users' columns hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_STORED_H
#define LEAF_STORED_H

#include "schema/scan.h"

/* As scan_column(), but a foreign table is queried with a role's user mapping. */
extern void search_column(IdSearch *search, const Column *column, Oid reader);

/* In these columns and their children, which the current user must be able to read */
extern int64 columns_highest_stored(List *columns);

#endif							/* LEAF_STORED_H */
