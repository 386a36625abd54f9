/*-------------------------------------------------------------------------
 *
 * scope.h
 *	  IDs that are counted for each scope of a tag.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCOPE_H
#define LEAF_SCOPE_H

#include "number/scope_text.h"
#include "segment/session.h"

/* Draw with the rights of the given role. */
extern int64 scope_next_id(const text *parent, const ScopeText *scope, Oid role);

extern SessionTag *scope_session_tag(const text *parent, const ScopeText *scope);

#endif							/* LEAF_SCOPE_H */
