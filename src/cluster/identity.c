/*-------------------------------------------------------------------------
 *
 * identity.c
 *	  Which allocator a connection string reaches.
 *
 * Many strings may reach one allocator, and connections that use them should share
 * its segments and its lease.  The worker learns an allocator's identity when it
 * connects.  Clones have the same one, so it decides nothing else.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "cluster/private.h"
#include "runtime/runtime.h"

/* Until the worker has connected, a string stands for itself. */
uint64
allocator_identity(uint64 allocator_id)
{
	uint64		identity = allocator_id;

	if (allocator_id == 0)
		return IDENTITY_SELF;

	LWLockAcquire(&leaf_database->lock, LW_SHARED);
	for (size_t i = 0; i < lengthof(leaf_database->allocators); i++)
	{
		if (leaf_database->allocators[i].allocator_id == allocator_id)
			identity = leaf_database->allocators[i].identity;
	}
	LWLockRelease(&leaf_database->lock);
	return identity;
}

/* To make room, the string that the worker has not used for longest goes. */
void
allocator_set_identity(uint64 allocator_id, uint64 identity)
{
	KnownAllocator *known = leaf_database->allocators;
	size_t		replaced = 0;

	LWLockAcquire(&leaf_database->lock, LW_EXCLUSIVE);
	while (replaced < lengthof(leaf_database->allocators) - 1 && known[replaced].allocator_id != allocator_id)
		replaced++;
	memmove(known + 1, known, replaced * sizeof(KnownAllocator));
	known[0] = (KnownAllocator) {allocator_id, identity};
	LWLockRelease(&leaf_database->lock);
}

/* Unlike tags_are_remote(), this does not ask an allocator that is yet unknown. */
bool
tags_are_known_local(void)
{
	shmem_attach();
	return !cluster_has_allocator() || allocator_identity(cluster_source()->allocator_id) == IDENTITY_SELF;
}

/* Sources share buffers if this is the same. */
uint64
source_identity(const Source *source)
{
	shmem_attach();
	return source_digest(source, allocator_identity(source->allocator_id));
}
