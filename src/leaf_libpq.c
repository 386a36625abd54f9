/*-------------------------------------------------------------------------
 *
 * leaf_libpq.c
 *	  A module that does nothing but bring libpq along.  See runtime/libpq.c.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "libpq-fe.h"

PG_MODULE_MAGIC;

/* The linker drops a library to which nothing refers. */
extern PGDLLEXPORT int (*const leaf_libpq_version) (void);
int			(*const leaf_libpq_version) (void) = PQlibVersion;
