/*-------------------------------------------------------------------------
 *
 * scan.h
 *	  Reading IDs straight from users' tables.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCAN_H
#define LEAF_SCAN_H

#include "storage/block.h"
#include "utils/snapshot.h"

#include "schema/column.h"

/* Stands for a highest ID where there is none; Max() ignores it. */
#define NO_HIGHEST_ID INT64CONST(-1)

/*
 * A search of one column or several.  Start with "highest" at NO_HIGHEST_ID, and
 * finish with search_end().
 */
typedef struct IdSearch
{
	bool		in_draw;		/* any statement may be under way */
	bool		outlives_rollback;	/* count what this transaction deleted */
	bool		only_if_cheap;	/* neither scan a table nor wait for one */
	BlockNumber cheap_blocks;	/* but do scan one that has no more than these */

	Snapshot	start;			/* taken before the first table is read */
	int64		highest;
	bool		is_incomplete;	/* a table was being rewritten, or locked */
	bool		lacks_index;	/* a table was passed over as not cheap */
	bool		is_provisional; /* a rollback may bring back a table's file */
	bool		has_new_file;	/* and that file has been replaced already */
} IdSearch;

/* Negative for a value that no generator could produce.  "type" is no domain. */
extern int64 id_from_value(Datum value, Oid type);

/*
 * Add the IDs that are or may come to be in a column.  This checks no privilege,
 * reads no child table, and finds nothing in a view or a foreign table.
 */
extern void scan_column(IdSearch *search, const Column *column);

extern void search_end(IdSearch *search);

#endif							/* LEAF_SCAN_H */
