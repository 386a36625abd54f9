/*-------------------------------------------------------------------------
 *
 * xact.h
 *	  Reservations by a transaction that holds the lock on a tag's row.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_XACT_H
#define LEAF_XACT_H

#include "store/leaf_alloc.h"
#include "runtime/guc.h"

extern bool private_draw(const char *tag, const Source *source, int64 *id);
extern IdRange private_reserve(const char *tag, const Source *source, const RangeRequest *request);
extern void private_skip_past(const char *tag, int64 id);
extern int64 private_lowest_id(const char *tag);
extern void private_repair_all(void);

/* For those who edit leaf_alloc, or notice that it has been edited */
extern int64 private_high_water(const char *tag);
extern void private_discard(const char *tag);
extern void private_discard_all(void);
extern void private_rename(const char *old_tag, const char *new_tag);
extern void private_retire(const char *tag);
extern void private_retire_all(void);

#endif							/* LEAF_XACT_H */
