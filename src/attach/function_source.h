/*-------------------------------------------------------------------------
 *
 * function_source.h
 *	  Finding functions whose source names a sequence.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FUNCTION_SOURCE_H
#define LEAF_FUNCTION_SOURCE_H

#include "nodes/pg_list.h"

extern List *functions_naming(Oid sequence);

#endif							/* LEAF_FUNCTION_SOURCE_H */
