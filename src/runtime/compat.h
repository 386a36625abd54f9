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

/* leaf relies on how PostgreSQL works inside, so a new version needs a reading. */
#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 200000
#error "leaf needs PostgreSQL 15 to 19"
#endif

#ifdef __APPLE__
#define compat_mtime_ns(file) ((file).st_mtimespec.tv_nsec)
#else
#define compat_mtime_ns(file) ((file).st_mtim.tv_nsec)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

#define compat_make_range(type, lower, upper) make_range(type, lower, upper, false, NULL)
#define compat_has_new_file(relation) ((relation)->rd_firstRelfilelocatorSubid != InvalidSubTransactionId)
#define compat_find_setting(name) find_option(name, false, true, ERROR)
#define compat_setting_name(name) (name)
#define compat_sort_settings() ((void) 0)

#else

#define compat_make_range(type, lower, upper) make_range(type, lower, upper, false)
#define compat_has_new_file(relation) ((relation)->rd_firstRelfilenodeSubid != InvalidSubTransactionId)
#define errsave(context, ...) ereport(ERROR, __VA_ARGS__)

/* As in guc.c, where it matters that char may be signed */
static inline bool
compat_setting_precedes(const char *a, const char *b)
{
	while (*a != '\0' && pg_ascii_tolower(*a) == pg_ascii_tolower(*b))
		a++, b++;
	return *b != '\0' && (*a == '\0' || (char) pg_ascii_tolower(*a) < (char) pg_ascii_tolower(*b));
}

/* They are sorted. */
static inline int
compat_place_of_setting(const char *name, int count)
{
	struct config_generic **all = get_guc_variables();
	int			low = 0;

	while (low < count)
	{
		int			middle = (low + count) / 2;

		if (compat_setting_precedes(all[middle]->name, name))
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static inline struct config_generic *
compat_find_setting(const char *name)
{
	struct config_generic **all = get_guc_variables();
	int			place = compat_place_of_setting(name, GetNumConfigOptions());

	return place < GetNumConfigOptions() && pg_strcasecmp(all[place]->name, name) == 0 ? all[place] : NULL;
}

/*
 * 15 sorts all settings for each new one, which would be most of the time that
 * loading the library takes.  It is quick if they are in order already, so ours
 * are defined under names that sort last, and then put in their places.
 */
#define COMPAT_LAST_PREFIX_LENGTH 2

static inline const char *
compat_setting_name(const char *name)
{
	static char next = 'a';

	/* A placeholder is found by name, and replaced without sorting. */
	return compat_find_setting(name) ? name : psprintf("\x7f%c%s", next++, name);
}

static inline void
compat_sort_settings(void)
{
	struct config_generic **all = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
	{
		struct config_generic *setting = all[i];
		int			place;

		if (setting->name[0] != '\x7f')
			continue;
		setting->name += COMPAT_LAST_PREFIX_LENGTH;
		place = compat_place_of_setting(setting->name, i);
		memmove(&all[place + 1], &all[place], (i - place) * sizeof(struct config_generic *));
		all[place] = setting;
	}
}
#endif

#if PG_VERSION_NUM >= 190000
#define compat_new_tranche(name) LWLockNewTrancheId(name)
#define compat_name_tranche(id, name) ((void) 0)
#define compat_die() die(postgres_signal_arg, pg_siginfo)
#define compat_session_has_origin() (replorigin_xact_state.origin != InvalidReplOriginId)
#define compat_slot_is_active(slot) ((slot)->active_proc != INVALID_PROC_NUMBER)
#define compat_publications_including(relid) GetRelationIncludedPublications(relid)
#define compat_publications_excluding(relid) GetRelationExcludedPublications(relid)
#define compat_find_by_primary_key(relation, index, ...) RelationFindReplTupleByIndex(relation, index, true, __VA_ARGS__)
#define compat_named_segment(name, size, initialize, found) GetNamedDSMSegment(name, size, initialize, found, NULL)
#define COMPAT_INITIALIZER_ARGS void *memory, void *arg
#else
#define compat_new_tranche(name) LWLockNewTrancheId()
#define compat_name_tranche(id, name) LWLockRegisterTranche(id, name)
#define compat_die() die(postgres_signal_arg)
#define compat_session_has_origin() (replorigin_session_origin != InvalidRepOriginId)
#define compat_slot_is_active(slot) ((slot)->active_pid != 0)
#define compat_publications_including(relid) GetRelationPublications(relid)
#define compat_publications_excluding(relid) NIL
#define compat_find_by_primary_key RelationFindReplTupleByIndex
#define compat_named_segment GetNamedDSMSegment
#define COMPAT_INITIALIZER_ARGS void *memory
#define PG_SIG_IGN SIG_IGN
#endif

#define COMPAT_SEQUENCES_REPLICATE (PG_VERSION_NUM >= 190000)

#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"

#define COMPAT_NAMED_SHMEM_IS_FIXED false
#define COMPAT_DSHASH_COPY .copy_function = dshash_memcpy,
#define compat_wait_event(name) WaitEventExtensionNew(name)

static inline void *
compat_named_shmem(const char *name, Size size, void (*initialize) (COMPAT_INITIALIZER_ARGS))
{
	bool		found;

	return compat_named_segment(name, size, initialize, &found);
}

#else

#define COMPAT_NAMED_SHMEM_IS_FIXED true
#define COMPAT_DSHASH_COPY
#define compat_wait_event(name) ((void) (name), PG_WAIT_EXTENSION)

/* The main segment keeps 100kB spare for small latecomers like this. */
static inline void *
compat_named_shmem(const char *name, Size size, void (*initialize) (COMPAT_INITIALIZER_ARGS))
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

#if PG_VERSION_NUM >= 180000
#define compat_check_states(target) ((target)->ri_CheckConstraintExprs)
#define compat_check_expression(check, relation) \
	((check)->ccenforced ? (Expr *) expand_generated_columns_in_expr(stringToNode((check)->ccbin), relation, 1) : NULL)
#else
#define compat_check_states(target) ((target)->ri_ConstraintExprs)
#define compat_check_expression(check, relation) stringToNode((check)->ccbin)
#endif

#endif							/* LEAF_COMPAT_H */
