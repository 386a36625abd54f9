/*-------------------------------------------------------------------------
 *
 * kindlist.h
 *	  The kinds of request that the worker serves.
 *
 * There is deliberately no include guard: whoever includes this file defines
 * LEAF_REQUEST to pick what it needs.  The fields are the kind, its
 * RequestHandler, the table whose locks can hold it up, and what it is for, in
 * the words of an error message; %s stands for the request's name.
 *
 *-------------------------------------------------------------------------
 */

/* Buffer a segment, and give the waiter a cursor in it */
LEAF_REQUEST(REQUEST_SEGMENT, segment_handler, "leaf_alloc", "reserve IDs for tag \"%s\"")

/* Reserve a range for the waiter alone, or for the node that it serves */
LEAF_REQUEST(REQUEST_BLOCK, block_handler, "leaf_alloc", "reserve IDs for tag \"%s\"")
LEAF_REQUEST(REQUEST_NODE_RANGE, node_range_handler, "leaf_alloc", "reserve IDs for tag \"%s\"")

/* Move a tag past an ID that was stored without being drawn */
LEAF_REQUEST(REQUEST_SKIP, skip_handler, "leaf_alloc", "advance tag \"%s\"")

/* Create a tag unless it exists: to draw from it, or for a node to */
LEAF_REQUEST(REQUEST_CREATE, create_handler, "leaf_alloc", "create tag \"%s\"")
LEAF_REQUEST(REQUEST_NODE_CREATE, node_create_handler, "leaf_alloc", "create tag \"%s\"")

/* Have the allocator create or advance a tag, if our login may do that */
LEAF_REQUEST(REQUEST_REMOTE_ADVANCE, remote_advance_handler, "leaf_alloc", "advance tag \"%s\"")

/* Ask whether it may, and for the tag's max_id, which ends the reply's range */
LEAF_REQUEST(REQUEST_REMOTE_INSPECT, remote_inspect_handler, "leaf_alloc", "look up tag \"%s\"")

/* Return a tag's unused IDs to its row */
LEAF_REQUEST(REQUEST_GIVE_BACK, give_back_handler, "leaf_alloc", "give back IDs of tag \"%s\"")

/* Get or renew this database's lease, or grant one to another node */
LEAF_REQUEST(REQUEST_LEASE, lease_handler, "leaf_worker", "lease a worker ID")
LEAF_REQUEST(REQUEST_NODE_LEASE, node_lease_handler, "leaf_worker", "lease a worker ID")

/* Copy a tag's grants from a Citus coordinator */
LEAF_REQUEST(REQUEST_GRANTS, grants_handler, "leaf_grant", "look up the grants of tag \"%s\"")

/* Make the triggers of the table that it names ENABLE ALWAYS again */
LEAF_REQUEST(REQUEST_RESTORE_TRIGGERS, restore_triggers_handler, "that table", "restore the triggers of %s")

/* Find out whom leaf.allocator names */
LEAF_REQUEST(REQUEST_LOCATE, locate_handler, "", "reach the allocator")
