/*-------------------------------------------------------------------------
 *
 * own_tag.h
 *	  The tags that are named after a column.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_NAME_H
#define LEAF_TAG_NAME_H

#include "schema/column.h"

extern char *column_own_tag(const Column *column);
extern char *column_free_tag(const Column *column);
extern bool column_owns_tag(const Column *column, const char *tag);

#endif							/* LEAF_TAG_NAME_H */
