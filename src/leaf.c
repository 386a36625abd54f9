/*-------------------------------------------------------------------------
 *
 * leaf.c
 *	  Entry point of the library.
 *
 * The library need not be preloaded.  See README.md for the design.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "key/key.h"
#include "runtime/runtime.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
	anchor_reserve();
	follow_install_hook();
}
