/*-------------------------------------------------------------------------
 *
 * column_removed.c
 *	  Columns that this transaction has taken from a tag.
 *
 * A rollback brings them back with their IDs.  Until then their only trace is a
 * deleted row of a catalog: the default, the link to the table that has it, or
 * the column whose domain has it.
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
#include "catalog/pg_type.h"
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
names_tag(Node *expression, const char *tag)
{
	Draw		draw = draw_from_expression(expression);

	return draw.tag != NULL && strcmp(draw.tag, tag) == 0;
}

static Node *
stored_expression(HeapTuple row, AttrNumber column, TupleDesc desc)
{
	bool		isnull;
	Datum		tree = heap_getattr(row, column, desc, &isnull);

	return isnull ? NULL : stringToNode(TextDatumGetCString(tree));
}

static bool
default_names_tag(HeapTuple row, TupleDesc desc, const void *tag)
{
	return names_tag(stored_expression(row, Anum_pg_attrdef_adbin, desc), tag);
}

static bool
domain_names_tag(HeapTuple row, TupleDesc desc, const void *tag)
{
	return names_tag(stored_expression(row, Anum_pg_type_typdefaultbin, desc), tag);
}

static bool
has_type(HeapTuple row, TupleDesc desc, const void *type)
{
	return ((Form_pg_attribute) GETSTRUCT(row))->atttypid == *(const Oid *) type;
}

/* pg_attribute is large, so it is read only for a domain of this tag. */
static bool
have_changed_column_of_domain(const char *tag)
{
	List	   *domains = all_domains();
	ListCell   *cell;

	foreach(cell, domains)
	{
		Oid			domain = lfirst_oid(cell);

		if (names_tag(domain_default(domain), tag) && have_deleted(AttributeRelationId, has_type, &domain))
			return true;
	}
	return false;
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
		 have_deleted(InheritsRelationId, links_one_of, columns) ||
		 have_deleted(TypeRelationId, domain_names_tag, tag) ||
		 have_changed_column_of_domain(tag));
}
