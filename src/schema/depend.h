/*-------------------------------------------------------------------------
 *
 * depend.h
 *	  Following pg_depend from and to users' columns.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COLUMN_DEPEND_H
#define LEAF_COLUMN_DEPEND_H

#include "catalog/pg_depend.h"

#include "schema/column.h"

/* These two return copies of rows, as a list of Form_pg_depend. */
extern List *dependents_of(Oid classid, Oid objid);
extern List *dependencies_of(Oid classid, Oid objid);

extern Column *column_of_default(Oid attrdef);
extern List *columns_with_references(List *columns);

#endif							/* LEAF_COLUMN_DEPEND_H */
