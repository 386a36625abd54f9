/*-------------------------------------------------------------------------
 *
 * libpq.c
 *	  libpq, loaded when it is first needed.
 *
 * Loading it costs a short connection more than all the rest of leaf, and only
 * nodes have a use for it.  So it comes with a module of its own, leaf_libpq.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "runtime/libpq.h"

#define MODULE "$libdir/leaf_libpq"

#define LOOK_UP(name) \
	functions.name = (__typeof__(functions.name)) load_external_function(MODULE, "PQ" #name, true, NULL);

const Libpq *
libpq(void)
{
	static Libpq functions;
	static bool loaded;

	if (!loaded)
	{
		LIBPQ_FUNCTIONS(LOOK_UP);
		loaded = true;
	}
	return &functions;
}
