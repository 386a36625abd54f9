/*-------------------------------------------------------------------------
 *
 * identity.h
 *	  Which allocator a connection string reaches.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_IDENTITY_H
#define LEAF_IDENTITY_H

#include "runtime/guc.h"

/* The identity of an allocator that is this very database */
#define IDENTITY_SELF 1

extern uint64 allocator_identity(uint64 allocator_id);
extern void allocator_set_identity(uint64 allocator_id, uint64 identity);
extern bool tags_are_known_local(void);
extern uint64 source_identity(const Source *source);

#endif							/* LEAF_IDENTITY_H */
