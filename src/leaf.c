/*-------------------------------------------------------------------------
 *
 * leaf.c
 *	  TagBuffer point of the library.
 *
 * Loading defines the settings and does nothing else, so that it makes no
 * difference whether the library is preloaded.  See README.md for the design.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "runtime/guc.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
}
