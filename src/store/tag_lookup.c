/*-------------------------------------------------------------------------
 *
 * tag_lookup.c
 *	  Finding tags in a table whose primary key they are.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "store/store.h"

/* Scan the primary key for tags that compare to the given one as stated. */
static SysScanDesc
begin_scan(const Table *table, const char *tag, StrategyNumber strategy, RegProcedure procedure)
{
	Relation	index = index_open(table->primary_key, AccessShareLock);
	ScanKeyData key;

	if (IndexRelationGetNumberOfKeyAttributes(index) != 1 || index->rd_index->indkey.values[0] != Anum_leaf_alloc_biz_tag)
		report_altered(RelationGetRelationName(table->relation), "its primary key is not biz_tag");

	ScanKeyEntryInitialize(&key, 0, Anum_leaf_alloc_biz_tag, strategy, InvalidOid,
						   index->rd_indcollation[0], procedure, CStringGetTextDatum(tag));
	return systable_beginscan_ordered(table->relation, index, table->snapshot, 1, &key);
}

static void
end_scan(SysScanDesc scan)
{
	Relation	index = scan->irel;

	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
}

/* Make a tag's row the row at hand. */
bool
lookup_tag(Table *table, const char *tag)
{
	SysScanDesc scan = begin_scan(table, tag, BTEqualStrategyNumber, F_TEXTEQ);
	HeapTuple	tuple = systable_getnext_ordered(scan, ForwardScanDirection);
	bool		found = HeapTupleIsValid(tuple) &&
	table_tuple_fetch_row_version(table->relation, &tuple->t_self, table->snapshot, table->row);

	end_scan(scan);
	return found;
}

/* Up to "limit" of the tags that follow or precede the given one, nearest first. */
List *
lookup_tags_beside(const Table *table, const char *tag, ScanDirection direction, int limit)
{
	SysScanDesc scan = ScanDirectionIsForward(direction) ?
	begin_scan(table, tag, BTGreaterStrategyNumber, F_TEXT_GT) :
	begin_scan(table, tag, BTLessStrategyNumber, F_TEXT_LT);
	List	   *tags = NIL;

	while (list_length(tags) < limit && systable_getnext_ordered(scan, direction) != NULL)
		tags = lappend(tags, TextDatumGetCString(row_get(scan->slot, Anum_leaf_alloc_biz_tag)));
	end_scan(scan);
	return tags;
}
