/*-------------------------------------------------------------------------
 *
 * create.c
 *	  Making a tag that a draw has found missing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "acl/acl.h"
#include "segment/private.h"

static bool
holds_alloc_table(void)
{
	Table		table;
	bool		held;

	alloc_begin(&table, AccessShareLock, NULL);
	held = table_is_held(&table);
	table_end(&table, AccessShareLock);
	return held;
}

/* The worker may not see a scope's parent as we do, if at all. */
static bool
holds_parent(const char *tag, const TagSpec *spec)
{
	int64		max_id;

	return spec->is_scope && alloc_inspect(pnstrdup(tag, spec->parent_length), &max_id) == ROW_HELD;
}

bool
tag_create_in_transaction(const char *tag, const TagSpec *spec)
{
	Table		table;
	bool		missing;

	alloc_begin(&table, RowExclusiveLock, NULL);
	if ((missing = !lookup_tag(&table, tag)))
	{
		edit_reset_new_tag(tag);
		alloc_insert(&table, tag, spec);
	}
	table_end(&table, NoLock);
	return missing;
}

/* The worker still sees a row that this transaction has deleted. */
static bool
is_blocked_by_us(const RequestState *state)
{
	return TransactionIdIsValid(state->last_blocker) && TransactionIdIsCurrentTransactionId(state->last_blocker);
}

/* False if this transaction is in the worker's way. */
static bool
fill_create(RequestState *state, const void *spec)
{
	const char *tag = state->request.name;

	state->request.tag = *(const TagSpec *) spec;
	state->request.range.floor = floor_read(tag);
	return state->request.allocator != NULL ||
		!(is_blocked_by_us(state) || holds_alloc_table() || holds_parent(tag, spec) || tag_acl_is_held(tag));
}

bool
tag_create_if_missing(const char *tag, const TagSpec *spec)
{
	RequestState state;

	if (!request_run(&state, REQUEST_CREATE, tag, leaf_refill_timeout, fill_create, spec))
		return tag_create_in_transaction(tag, spec);
	return state.reply.changed;
}
