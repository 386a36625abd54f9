/*-------------------------------------------------------------------------
 *
 * leaf_floor.h
 *	  How far a node has got with each tag.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LEAF_FLOOR_H
#define LEAF_LEAF_FLOOR_H

#include "store/table.h"

#define Anum_leaf_floor_biz_tag		1
#define Anum_leaf_floor_floor_id	2

extern const TableColumn leaf_floor_columns[];

extern int64 floor_read(const char *tag);
extern bool floor_raise(const char *tag, int64 floor);
extern bool floor_delete(const char *tag);
extern bool floors_can_be_stored(void);

#endif							/* LEAF_LEAF_FLOOR_H */
