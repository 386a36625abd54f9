/*-------------------------------------------------------------------------
 *
 * layout_type.h
 *	  Layouts as values of the SQL type snowflake_layout.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LAYOUT_TYPE_H
#define LEAF_LAYOUT_TYPE_H

#include "fmgr.h"

#include "arith/layout.h"

#define PG_GETARG_LAYOUT(n) ((const Layout *) PG_GETARG_POINTER(n))

extern char *layout_to_cstring(const Layout *layout);

#endif							/* LEAF_LAYOUT_TYPE_H */
