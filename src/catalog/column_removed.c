/*-------------------------------------------------------------------------
 *
 * column_removed.c
 *	  Columns that this transaction has taken from a tag.
 *
 * A rollback brings them back with their IDs.  Until then their only trace is a
 * deleted row of a catalog: the default, or the link to the table that has it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/column_default.h"

typedef bool (*RowTest) (HeapTuple row, TupleDesc desc, const void *arg);

/* No rollback brings back a row that one subtransaction both wrote and deleted. */
static bool
have_deleted(Oid relid, RowTest test, const void *arg)
{
	Relation	catalog = table_open(relid, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, SnapshotAny, 0, NULL);
	bool		found = false;
	HeapTuple	row;

	while (!found && HeapTupleIsValid(row = systable_getnext(scan)))
	{
		TransactionId deleter = HeapTupleHeaderGetUpdateXid(row->t_data);

		found = TransactionIdIsCurrentTransactionId(deleter) && deleter != HeapTupleHeaderGetXmin(row->t_data) &&
			test(row, RelationGetDescr(catalog), arg);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

static bool
default_names_tag(HeapTuple row, TupleDesc desc, const void *tag)
{
	bool		isnull;
	Datum		tree = heap_getattr(row, Anum_pg_attrdef_adbin, desc, &isnull);
	Draw		draw = draw_from_expression(stringToNode(TextDatumGetCString(tree)));

	return draw.tag != NULL && strcmp(draw.tag, tag) == 0;
}

static bool
links_one_of(HeapTuple row, TupleDesc desc, const void *columns)
{
	Form_pg_inherits link = (Form_pg_inherits) GETSTRUCT(row);
	ListCell   *cell;

	foreach(cell, (const List *) columns)
	{
		const Column *column = lfirst(cell);

		if (column->relid == link->inhparent || column->relid == link->inhrelid)
			return true;
	}
	return false;
}

/* Could a rollback add to these, which are a tag's columns with their children? */
bool
tag_may_regain_columns(const char *tag, const List *columns)
{
	return TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		(have_deleted(AttrDefaultRelationId, default_names_tag, tag) ||
		 have_deleted(InheritsRelationId, links_one_of, columns));
}
