/*-------------------------------------------------------------------------
 *
 * removed.c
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
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "key/private.h"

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
is_this_table(HeapTuple row, TupleDesc desc, const void *relid)
{
	Form_pg_class relation = (Form_pg_class) GETSTRUCT(row);

	return relation->oid == *(const Oid *) relid && is_table_kind(relation->relkind);
}

/* Any update of a catalog deletes a row too, and views and indexes have columns. */
static bool
has_left_tag(Oid relid, AttrNumber attnum, const char *tag)
{
	const Column *column = column_read(relid, attnum);

	if (column != NULL && draws_from(column, tag))
		return false;
	return is_table_kind(get_rel_relkind(relid)) || have_deleted(RelationRelationId, is_this_table, &relid);
}

static bool
default_has_left(HeapTuple row, TupleDesc desc, const void *tag)
{
	Form_pg_attrdef old = (Form_pg_attrdef) GETSTRUCT(row);

	return names_tag(stored_expression(row, Anum_pg_attrdef_adbin, desc), tag) &&
		has_left_tag(old->adrelid, old->adnum, tag);
}

static bool
domain_has_left(HeapTuple row, TupleDesc desc, const void *tag)
{
	return names_tag(stored_expression(row, Anum_pg_type_typdefaultbin, desc), tag) &&
		!names_tag(domain_default(((Form_pg_type) GETSTRUCT(row))->oid), tag);
}

static bool
column_of_domain_has_left(HeapTuple row, TupleDesc desc, const void *tag)
{
	Form_pg_attribute old = (Form_pg_attribute) GETSTRUCT(row);

	return !old->atthasdef && names_tag(domain_default(old->atttypid), tag) &&
		has_left_tag(old->attrelid, old->attnum, tag);
}

/* This spares most tags a scan of pg_attribute, which is large. */
static bool
has_domain(const char *tag)
{
	List	   *domains = all_domains();
	ListCell   *cell;

	foreach(cell, domains)
	{
		if (names_tag(domain_default(lfirst_oid(cell)), tag))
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
		(have_deleted(AttrDefaultRelationId, default_has_left, tag) ||
		 have_deleted(InheritsRelationId, links_one_of, columns) ||
		 have_deleted(TypeRelationId, domain_has_left, tag) ||
		 (has_domain(tag) && have_deleted(AttributeRelationId, column_of_domain_has_left, tag)));
}
