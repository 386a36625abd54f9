/*-------------------------------------------------------------------------
 *
 * counter_own.c
 *	  Shortcuts for changing a counter's row that this transaction has written.
 *
 * A transaction cannot prune the versions that it leaves behind, and each search
 * for the row passes them all.  Plain updates would make its draws quadratic.
 *
 * Triggers do not learn of these changes, and logical decoding misses those made in
 * place.  The caller must therefore update the row properly before it commits.  That
 * update carries the whole row, and is found by a key that we never change, so it
 * brings a subscriber, pg_repack or REPACK CONCURRENTLY to the right number.  None of
 * them can have copied the version in between, as it is not committed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "utils/rel.h"

#include "number/private.h"
#include "store/store.h"

static bool
has_added_check(const TupleConstr *constraints)
{
	for (int i = 0; i < constraints->num_check; i++)
	{
		if (strcmp(constraints->check[i].ccname, REPLICATED_CHECK) != 0)
			return true;
	}
	return false;
}

/* Could an index, a constraint, a column or a subscriber's search rely on it? */
static bool
number_has_dependents(Relation relation, Relation primary_key)
{
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;

	return list_length(RelationGetIndexList(relation)) > 1 ||
		IndexRelationGetNumberOfAttributes(primary_key) > Anum_leaf_counter_scope ||
		relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL ||
		(constraints != NULL && (has_added_check(constraints) || constraints->has_generated_stored));
}

static void
release_nothing(void *arg)
{
}

/*
 * Make no new version, if the current subtransaction wrote this one.  Updating in
 * place is not transactional, and need not be: no other transaction has seen the
 * version, and a rollback that must undo the change discards all of it.  The change
 * is in the WAL, for recovery and standbys, and no index has the column.
 */
static bool
overwrite(const Table *table, HeapTuple old, HeapTuple new)
{
	Buffer		buffer = ((BufferHeapTupleTableSlot *) table->row)->buffer;

	if (HeapTupleHeaderGetXmin(old->t_data) != GetCurrentTransactionId())
		return false;

	/* A column may have been added since. */
	if (new->t_len != old->t_len || new->t_data->t_hoff != old->t_data->t_hoff)
		return false;

	if (!heap_inplace_lock(table->relation, old, buffer, release_nothing, NULL))
		return false;
	heap_inplace_update_and_unlock(table->relation, old, new, buffer);
	return true;
}

/*
 * A savepoint needs a version to go back to.  The key stays and the row is ours,
 * so we can do without the check of uniqueness, which would visit every version.
 */
static void
add_version(const Table *table, Relation primary_key, HeapTuple new)
{
	ResultRelInfo *no_indexes = makeNode(ResultRelInfo);
	Datum		key[] = {row_get(table->row, Anum_leaf_counter_biz_tag), row_get(table->row, Anum_leaf_counter_scope)};
	bool		isnull[] = {false, false};

	no_indexes->ri_RelationDesc = table->relation;
	CatalogTupleUpdateWithInfo(table->relation, &table->row->tts_tid, new, no_indexes);
	if (!HeapTupleIsHeapOnly(new))
		index_insert(primary_key, key, isnull, &new->t_self, table->relation,
					 UNIQUE_CHECK_NO, true, BuildIndexInfo(primary_key));
	CommandCounterIncrement();
}

/* Returns false, and does nothing, if only a proper update will do. */
bool
counter_own_set(Table *table, int64 number)
{
	Relation	primary_key = index_open(table->primary_key, RowExclusiveLock);
	bool		is_safe = !number_has_dependents(table->relation, primary_key);

	if (is_safe)
	{
		HeapTuple	old = ExecFetchSlotHeapTuple(table->row, false, NULL);
		int			column = Anum_leaf_counter_last_number;
		Datum		value = Int64GetDatum(number);
		bool		isnull = false;
		HeapTuple	new = heap_modify_tuple_by_cols(old, RelationGetDescr(table->relation), 1, &column, &value, &isnull);

		if (!overwrite(table, old, new))
			add_version(table, primary_key, new);
	}
	index_close(primary_key, NoLock);
	return is_safe;
}
