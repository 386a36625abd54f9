/*-------------------------------------------------------------------------
 *
 * label.h
 *	  Quoted names of tables and columns, for statements and messages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LABEL_H
#define LEAF_LABEL_H

#include "schema/column.h"

extern int	compare_strings(const ListCell *a, const ListCell *b);
extern char *relation_label(Oid relid);
extern char *column_label(const Column *column);
extern char *columns_label(const List *columns);

#endif							/* LEAF_LABEL_H */
