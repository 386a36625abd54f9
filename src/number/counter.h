/*-------------------------------------------------------------------------
 *
 * counter.h
 *	  Gapless numbers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COUNTER_H
#define LEAF_COUNTER_H

#include "number/scope_text.h"

/* The scope may be NULL for none.  This checks no privilege. */
extern int64 counter_next(const char *tag, const ScopeText *scope);

#endif							/* LEAF_COUNTER_H */
