/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SEGMENT_PRIVATE_H
#define LEAF_SEGMENT_PRIVATE_H

#include "access/xact.h"

#include "cluster/cluster.h"
#include "request/request.h"
#include "runtime/runtime.h"
#include "segment/segment.h"
#include "store/store.h"

/* ----------
 * Where a tag's IDs come from when the backend's cursor has none (source.c)
 * ----------
 */

/* A missing tag is an error, or with missing_ok makes these return false. */
extern bool source_reserve(RequestState *state, RequestKind kind, const char *tag,
						   const RangeRequest *ask, bool missing_ok);
extern bool source_next_id(const char *tag, SegmentCursor *cursor, uint64 position, bool missing_ok, int64 *id);

extern IdRange source_reserve_block(const char *tag, const RangeRequest *ask);
extern void source_expect_draw(const char *tag);

/* An error if this transaction cannot draw; "function" is for its message. */
extern const Source *source_for_drawing(const char *function);

/* ----------
 * Reservations by a transaction that holds the lock on a tag's row (xact.c)
 * ----------
 */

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

/* ----------
 * Keeping other roles' triggers from running as a superuser who edits tags (trigger_owners.c)
 * ----------
 */

extern void check_trigger_owners(bool deleting);

/* ----------
 * Buffers (buffer.c, buffer_table.c)
 * ----------
 */

/* These two take the buffer locked exclusively. */
extern bool buffer_pass_over(TagBuffer *buffer, int64 id);
extern int64 buffer_lowest_id(TagBuffer *buffer);

extern TagBuffer *buffer_create(const char *tag);
extern void buffer_recycle(TagBuffer *buffer);
extern void buffer_table_remove_all(void);
extern void buffer_table_reset_local(bool forget);

/* ----------
 * Edits of leaf_alloc (edit.c, trigger.c, citus_workers.c)
 * ----------
 */

extern void edit_discard_tag(const char *tag);
extern void edit_forget_tag(const char *tag);
extern void edit_allow_restart(const char *tag);
extern void citus_workers_forget_tag(const char *tag);

/* row.c */
extern int64 max_id_after_skip(const char *tag, const TagRow *row);

/* session.c */
extern bool session_tag_is_gone(const SessionTag *session_tag);

#endif							/* LEAF_SEGMENT_PRIVATE_H */
