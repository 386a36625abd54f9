/*-------------------------------------------------------------------------
 *
 * compat.h
 *	  All that differs between the supported versions of PostgreSQL.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COMPAT_H
#define LEAF_COMPAT_H

#include "lib/dshash.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/guc_tables.h"
#include "utils/rangetypes.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM < 150000
#error "leaf needs PostgreSQL 15 or later"
#endif

#ifdef __APPLE__
#define compat_mtime_ns(file) ((file).st_mtimespec.tv_nsec)
#else
#define compat_mtime_ns(file) ((file).st_mtim.tv_nsec)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

#define compat_make_range(type, lower, upper) make_range(type, lower, upper, false, NULL)
#define compat_find_setting(name) find_option(name, false, true, ERROR)

#else

#define compat_make_range(type, lower, upper) make_range(type, lower, upper, false)
#define errsave(context, ...) ereport(ERROR, __VA_ARGS__)

static inline struct config_generic *
compat_find_setting(const char *name)
{
	struct config_generic **all = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
	{
		if (pg_strcasecmp(all[i]->name, name) == 0)
			return all[i];
	}
	return NULL;
}
#endif

#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"

#define COMPAT_NAMED_SHMEM_IS_FIXED false
#define COMPAT_DSHASH_COPY .copy_function = dshash_memcpy,
#define compat_wait_event(name) WaitEventExtensionNew(name)

static inline void *
compat_named_shmem(const char *name, Size size, void (*initialize) (void *))
{
	bool		found;

	return GetNamedDSMSegment(name, size, initialize, &found);
}

#else

#define COMPAT_NAMED_SHMEM_IS_FIXED true
#define COMPAT_DSHASH_COPY
#define compat_wait_event(name) ((void) (name), PG_WAIT_EXTENSION)

/* The main segment keeps 100kB spare for small latecomers like this. */
static inline void *
compat_named_shmem(const char *name, Size size, void (*initialize) (void *))
{
	bool		found;
	void	   *memory;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	memory = ShmemInitStruct(name, size, &found);
	if (!found)
		initialize(memory);
	LWLockRelease(AddinShmemInitLock);
	return memory;
}
#endif

#endif							/* LEAF_COMPAT_H */
