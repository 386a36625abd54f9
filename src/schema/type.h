/*-------------------------------------------------------------------------
 *
 * type.h
 *	  Which IDs a column's type can hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COLUMN_TYPE_H
#define LEAF_COLUMN_TYPE_H

#include "schema/column.h"

typedef struct ColumnType
{
	Oid			base;			/* the type beneath its domains */
	bool		is_text;
	int32		max_chars;		/* of a text; PG_INT32_MAX if unlimited */
	bool		holds_numbers;
	int64		capacity;		/* it holds every ID up to this one;
								 * PG_INT64_MAX unless holds_numbers */
} ColumnType;

extern ColumnType column_type(const Column *column);
extern int64 columns_capacity(List *columns);

#endif							/* LEAF_COLUMN_TYPE_H */
