/*-------------------------------------------------------------------------
 *
 * marks.h
 *	  The lasting mark of a database that has served nodes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_MARKS_H
#define LEAF_MARKS_H

extern bool database_has_served(void);
extern void mark_served(void);

#endif							/* LEAF_MARKS_H */
