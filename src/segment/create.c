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

bool
tag_create_if_missing(const char *tag, const TagSpec *spec)
{
	RequestState state;

	request_begin(&state, leaf_refill_timeout);
	do
	{
		request_check_timeout(&state);
		request_prepare(&state.request, REQUEST_CREATE, tag);
		state.request.tag = *spec;
		state.request.range.floor = floor_read(tag);
		if (state.request.allocator == NULL &&
			(is_blocked_by_us(&state) || holds_alloc_table() || holds_parent(tag, spec) || tag_acl_is_held(tag)))
			return tag_create_in_transaction(tag, spec);
	} while (!request_attempt(&state));
	return state.reply.changed;
}
