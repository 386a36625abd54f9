/*-------------------------------------------------------------------------
 *
 * sequences.c
 *	  Checks that no other server hands out a sequence's values, and that its
 *	  block has room.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/dependency.h"

#include "attach/attach.h"
#include "cluster/cluster.h"
#include "monitor/private.h"

#define CONFINE_CALL "leaf_attach_all(generator => 'sequence')"

/*
 * Citus keeps its own sequences apart.  A standby inserts nothing, and may be the
 * node of a primary that is none.
 */
static bool
others_repeat_sequences(const Health *health)
{
	ClusterRole role = cluster_role();

	return (health->is_node || health->is_stripe || health->has_served) &&
		role != CLUSTER_CITUS_COORDINATOR && role != CLUSTER_CITUS_WORKER && !RecoveryInProgress();
}

static void
report_unattached(const Health *health, const char *subject, Confinement confinement, bool is_column)
{
	Problem		problem = {
		.check_name = "unattached_key",
		.subject = subject,
		.problem = is_column ? "the column draws from a sequence, whose values other servers can repeat" :
		"other servers can repeat the sequence's values",
		.hint = health->is_stripe ? "Call leaf_attach() for it, or leaf_attach_all()." :
		"Call leaf_attach_all(), or to keep the sequence, " CONFINE_CALL ".",
	};

	if (confinement == CONFINED_ELSEWHERE && !health->is_stripe)
	{
		problem.problem = "the sequence is confined to a block that this database was not given";
		problem.hint = "Call " CONFINE_CALL ".";
	}
	else if (!is_column)
		problem.hint = "Call " CONFINE_CALL ".";
	health_report(health, &problem);
}

/* That of its least confined sequence */
static Confinement
column_confinement(Column *column)
{
	List	   *relids = sequences_of(list_make1(column));
	Confinement confinement = relids != NIL ? CONFINED : UNCONFINED;
	ListCell   *cell;

	foreach(cell, relids)
	{
		const UserSequence *sequence = user_sequence_read(lfirst_oid(cell));

		confinement = sequence != NULL ? Min(confinement, sequence->confinement) : UNCONFINED;
	}
	return confinement;
}

static void
check_column(const Health *health, Column *column)
{
	const Column *parent;
	Confinement confinement;

	if (!column_uses_sequence(column) || column->relpersistence == RELPERSISTENCE_TEMP ||
		OidIsValid(getExtensionOfObject(RelationRelationId, column->relid)) ||
		((parent = column_in_parent(column)) != NULL && column_uses_sequence(parent)))
		return;
	if ((confinement = column_confinement(column)) != CONFINED)
		report_unattached(health, qualified_column_name(column), confinement, true);
}

/* Is it left to clients to call the sequence? */
static bool
is_called_by_name(const UserSequence *sequence)
{
	ListCell   *cell;

	foreach(cell, sequence->columns)
	{
		const Column *column = lfirst(cell);

		if (column->identity || column->expression != NULL)
			return false;
	}
	return true;
}

static void
check_block(const Health *health, const UserSequence *sequence)
{
	int64		size = sequence->block.end - sequence->block.start;
	int64		used;

	if (block_count_used(sequence, false, &used) && is_nearly_full(used, size))
		report_nearly_full(health, used, size,
						   sequence->home != NULL ? qualified_column_name(sequence->home) : qualified_relation_name(sequence->relid),
						   psprintf("the sequence's block, which ends at %lld, is used", (long long) sequence->options.seqmax),
						   cluster_is_shared() ? "Call " CONFINE_CALL ", which gives it a new block." :
						   "Lift its bounds with leaf_detach() or leaf_detach_all().");
}

void
check_sequences(const Health *health)
{
	bool		must_be_attached = others_repeat_sequences(health);
	List	   *sequences;
	ListCell   *cell;

	if (!user_sequences_are_readable())
		return;

	foreach(cell, must_be_attached ? health->columns : NIL)
		check_column(health, lfirst(cell));

	sequences = user_sequences();
	foreach(cell, sequences)
	{
		const UserSequence *sequence = lfirst(cell);

		if (sequence->confinement != UNCONFINED)
			check_block(health, sequence);
		if (must_be_attached && !health->is_stripe && sequence->confinement != CONFINED && is_called_by_name(sequence))
			report_unattached(health, qualified_relation_name(sequence->relid), sequence->confinement, false);
	}
}
