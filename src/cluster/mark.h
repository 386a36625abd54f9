/*-------------------------------------------------------------------------
 *
 * mark.h
 *	  The lasting mark of a node, and changing it while clients draw.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_MARK_H
#define LEAF_MARK_H

/*
 * Call before reading leaf.allocator or leaf.worker_id.  This takes up what a
 * join or a leave has stored for the database, and then raises cache_version.
 * The result is for mark_admits().
 */
extern uint64 mark_notice_changes(void);

/* Does the same first. */
extern bool database_is_marked(void);

/* For the worker, in the transaction that serves a request */
extern bool mark_admits(uint64 changes);
extern void mark_as_node(void);

/* For a join or a leave, in this order */
extern void mark_prepare_change(void);
extern void mark_begin_change(void);
extern void mark_write(bool is_node);

#endif							/* LEAF_MARK_H */
