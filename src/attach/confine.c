/*-------------------------------------------------------------------------
 *
 * confine.c
 *	  Giving blocks to sequences, and taking their bounds away again.
 *
 * A block that another server has reserved stays reserved if we roll back, and an
 * integer has only 64.  So all that can be checked is checked first.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "key/key.h"
#include "segment/segment.h"
#include "store/store.h"

/* A block that is used so far is due to be replaced. */
#define BLOCK_DUE_PERCENT 75

/* A block has room for at least so many increments. */
#define MIN_STEPS_IN_BLOCK 16

/* Must this database keep its sequences from those of others?  Refuses if it cannot. */
bool
blocks_are_wanted(void)
{
	if (citus_is_installed())
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot confine sequences to blocks where Citus is installed"),
				errdetail("Citus sets the bounds of sequences on its workers."),
				errhint("Use the segment generator."));
	if (cluster_increment() > 1)
		ereport(ERROR,
				errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot confine sequences to blocks when leaf.id_increment is greater than 1"),
				errdetail("A contiguous block would contain IDs of other stripes."),
				errhint("Use an allocator, or the segment generator."));
	extension_require_update();
	cluster_check_not_stray();
	return cluster_is_shared();
}

/* Some tools lift the bounds at each migration, which need not cost a block. */
static bool
needs_block(const UserSequence *sequence)
{
	int64		size = sequence->block.end - sequence->block.start;
	int64		used;

	if (sequence->recorded_tag == NULL || sequence->confinement == CONFINED_ELSEWHERE)
		return true;
	return block_count_used(sequence, true, &used) &&
		(used < sequence->options.seqincrement || used >= size * BLOCK_DUE_PERCENT / 100);
}

bool
confine_has_work(const UserSequence *sequence)
{
	return sequence->confinement != CONFINED || needs_block(sequence) || strcmp(sequence->recorded_tag, sequence->tag) != 0;
}

static void
refuse(const UserSequence *sequence, const char *reason, const char *hint)
{
	ereport(ERROR,
			errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot confine sequence %s, which %s", relation_label(sequence->relid), reason),
			errhint("%s", hint));
}

/* Bounds that somebody has changed since we set them are ours to set again. */
static void
check_options(const UserSequence *sequence)
{
	const FormData_pg_sequence *options = &sequence->options;

	if (user_sequence_capacity(sequence) <= PG_INT16_MAX)
		refuse(sequence, "has too few values to divide into blocks",
			   "Change it and its columns to integer or bigint, or use the segment generator.");
	if (options->seqcycle)
		refuse(sequence, "cycles", "Use ALTER SEQUENCE ... NO CYCLE.");
	if (options->seqincrement < 0)
		refuse(sequence, "counts down", "Give it a positive increment.");
	if (options->seqincrement > block_size(sequence) / MIN_STEPS_IN_BLOCK)
		refuse(sequence, "counts in steps too large for a block", "Give it a smaller increment.");
	if (sequence->confinement == UNCONFINED && sequence->recorded_tag == NULL && sequence_has_bounds(options, sequence->columns))
		refuse(sequence, psprintf("stays between %lld and %lld", (long long) options->seqmin, (long long) options->seqmax),
			   "If the bounds do not matter, use ALTER SEQUENCE ... NO MINVALUE NO MAXVALUE.");
}

/* A default such as lpad(nextval(...)::text, 6, '0') would cut long values short. */
static void
check_defaults(const UserSequence *sequence)
{
	ListCell   *cell;

	foreach(cell, sequence->columns)
	{
		const Column *column = lfirst(cell);

		if (!column->identity && column_uses_sequence(column) && !column_is_nextval(column))
			refuse(sequence, psprintf("is only a part of the default of column %s", column_label(column)),
				   "If that default can take numbers of any length, use leaf_attach().");
	}
}

/* Negative if there is no such tag */
static int64
tag_max_id(const char *tag, bool on_node)
{
	int64		max_id;

	if (on_node)
		tag_inspect_on_allocator(tag, &max_id);
	else if (alloc_inspect(tag, &max_id) == ROW_MISSING)
		return -1;
	return max_id;
}

/* The highest ID in any block that this sequence, or its like on another server, may have */
int64
blocks_highest(const UserSequence *sequence, bool on_node)
{
	int64		highest = sequence->block.end - 1;
	int64		max_id = sequence->recorded_tag != NULL ? tag_max_id(sequence->recorded_tag, on_node) : 0;

	return Max(highest, max_id - 1);
}

/* A node may still have the tag's row, from when it had no allocator. */
static int64
highest_in_use(const UserSequence *sequence, bool on_node)
{
	int64		stored = columns_highest_stored(sequence->columns);
	int64		drawn = old_sequence_highest(sequence->relid);
	int64		reserved = blocks_highest(sequence, on_node);
	int64		local = tag_max_id(sequence->tag, false) - 1;

	return Max(Max(stored, drawn), Max(reserved, local));
}

static void
check_block_fits(const UserSequence *sequence, int64 highest)
{
	int64		capacity = user_sequence_capacity(sequence);

	if (highest >= capacity - block_size(sequence))
		ereport(ERROR,
				errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("no block is left for sequence %s", relation_label(sequence->relid)),
				errdetail("Its next one would lie above %lld, and it or its columns end at %lld.",
						  (long long) highest, (long long) capacity),
				capacity < PG_INT64_MAX ?
				errhint("Change the columns, and those that reference them, to bigint, and use ALTER SEQUENCE ... AS bigint.") : 0);
}

/* A new tag leaves a block's room, for servers whose sequences are not yet confined. */
static void
prepare_tag(const UserSequence *sequence, const Confine *confine, bool for_block)
{
	int64		highest = highest_in_use(sequence, confine->on_node);
	int64		max_id = tag_max_id(sequence->tag, confine->on_node);
	bool		is_new = confine->on_node ? !tag_has_floor(sequence->tag) : max_id < 0;

	if (max_id < 0 && confine->on_node)
	{
		int64		position = allocator_sequence_position(sequence->tag);

		highest = Max(highest, position);
	}
	if (max_id < 0 && pg_add_s64_overflow(Max(highest, 0), block_size(sequence), &highest))
		highest = PG_INT64_MAX;
	if (for_block)
		check_block_fits(sequence, Max(highest, max_id - 1));

	if (max_id <= highest && confine->on_node)
		tag_catch_up_on_allocator(sequence->tag, sequence->columns, highest, confine->dry_run);
	else if (max_id <= highest && !confine->dry_run)
		tag_catch_up(sequence->tag, sequence->columns, highest);
	if (is_new && !confine->dry_run)
		tag_give_to_owners(sequence->tag, sequence->columns, NIL, true);
}

static IdRange
reserve_block(const UserSequence *sequence)
{
	int64		size = block_size(sequence);
	List	   *rows = run_statement(psprintf("SELECT lower(%s.leaf_reserve(%s::text, %lld::bigint))",
											  extension_schema_name(), quote_literal_cstr(sequence->tag), (long long) size));
	int64		start = pg_strtoint64(linitial(rows));

	check_block_fits(sequence, start - 1);
	return (IdRange) {start, start + size};
}

static void
set_block(const UserSequence *sequence, IdRange block, bool restart)
{
	long long	first = block.start + sequence->options.seqincrement;
	long long	last = block.end - 1 - sequence->options.seqincrement;

	run_statement(psprintf("ALTER SEQUENCE %s MINVALUE %lld MAXVALUE %lld START %lld%s",
						   relation_label(sequence->relid), first, last, first, restart ? " RESTART" : ""));
	block_record_write(sequence->relid, sequence->tag, block);
}

/* Lock one of the caller's sequences, and read it afresh. */
static UserSequence *
user_sequence_open(Oid relid, bool stop)
{
	UserSequence *sequence;

	old_sequence_lock(relid, stop);
	if ((sequence = user_sequence_read(relid)) == NULL)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sequence %s is temporary, or belongs to an extension", relation_label(relid)));
	return sequence;
}

/*
 * Returns the sequence as it was, or NULL if there was nothing to do.  One that is
 * only renamed keeps its block, and its new tag goes on above the old one.
 */
UserSequence *
confine_sequence(Oid relid, const Confine *confine)
{
	UserSequence *sequence = user_sequence_open(relid, !confine->dry_run);
	bool		for_block = confine->renew || needs_block(sequence);

	if (!for_block && !confine_has_work(sequence))
		return NULL;
	tag_name_check(sequence->tag);
	check_options(sequence);
	if (confine->is_bulk && sequence->confinement == UNCONFINED && sequence->recorded_tag == NULL)
		check_defaults(sequence);

	prepare_tag(sequence, confine, for_block);
	if (!confine->dry_run)
		set_block(sequence, for_block ? reserve_block(sequence) : sequence->block, for_block);
	return sequence;
}

/* Returns the sequence as it was.  It goes on from where it is. */
UserSequence *
release_sequence(Oid relid)
{
	UserSequence *sequence = user_sequence_open(relid, true);

	extension_require_update();
	run_statement(psprintf("ALTER SEQUENCE %s NO MINVALUE NO MAXVALUE START 1", relation_label(relid)));
	block_record_delete(relid);
	if (cluster_is_shared())
		ereport(WARNING,
				errmsg("sequence %s can now run into the blocks of other servers", relation_label(relid)),
				errhint("To confine it again, attach it with the generator 'sequence'."));
	return sequence;
}
