/*-------------------------------------------------------------------------
 *
 * timeline.h
 *	  Skipping the IDs that a lost history may have handed out.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TIMELINE_H
#define LEAF_TIMELINE_H

#include "access/xlogdefs.h"

extern bool timeline_is_settled(void);
extern void timeline_settle(void);
extern void timeline_note_fork(void);
extern bool timeline_row_must_skip(TransactionId xmin);
extern int64 timeline_skip(const char *tag, int64 max_id, int32 segment_size);
extern TimeLineID timeline_if_younger_than(int64 age_ms);

#endif							/* LEAF_TIMELINE_H */
