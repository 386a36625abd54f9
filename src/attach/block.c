/*-------------------------------------------------------------------------
 *
 * block.c
 *	  What the catalogs say of a sequence and its block.
 *
 * A confined sequence has bounds that lie one increment inside a block, since some
 * clients use the IDs below each value, and others those above.
 *
 * Servers must take their blocks from the same tag, whatever each has been through.
 * So the tag follows from present names alone, and the caller cannot choose it.
 *
 * Monitors call this too, so it takes no lock on users' tables.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/xlog.h"
#include "catalog/dependency.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "common/int.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "attach/private.h"
#include "runtime/runtime.h"

#define LARGEST_BLOCK (INT64CONST(1) << 40)
#define BLOCKS_IN_RANGE 64

#define SEQUENCE_SUFFIX "_seq"

int64
block_size_for(int64 capacity)
{
	return Min(capacity / BLOCKS_IN_RANGE + 1, LARGEST_BLOCK);
}

/* The highest value that the sequence's type and its columns can hold */
int64
user_sequence_capacity(const UserSequence *sequence)
{
	int64		capacity = columns_capacity(sequence->columns);

	return Min(capacity, sequence_type_max(&sequence->options));
}

/* Of its next block */
int64
block_size(const UserSequence *sequence)
{
	return block_size_for(user_sequence_capacity(sequence));
}

static Column *
owning_column(Oid sequence)
{
	Oid			relid;
	int32		attnum;

	return sequenceIsOwned(sequence, DEPENDENCY_AUTO, &relid, &attnum) ||
		sequenceIsOwned(sequence, DEPENDENCY_INTERNAL, &relid, &attnum) ? column_read(relid, (AttrNumber) attnum) : NULL;
}

/* The column that names a sequence in its default, or takes its default from a domain */
static Column *
column_depending(const FormData_pg_depend *row)
{
	Column	   *column;

	if (row->refclassid != TypeRelationId)
		return row->classid == AttrDefaultRelationId ? column_of_default(row->objid) : NULL;
	column = row->classid == RelationRelationId ? column_read(row->objid, (AttrNumber) row->objsubid) : NULL;
	return column != NULL && column->holder.classId == TypeRelationId ? column : NULL;
}

/* The columns whose default names a sequence, be it their own or a domain's */
static List *
add_columns_naming(List *columns, Oid classid, Oid objid)
{
	List	   *rows = dependents_of(classid, objid);
	ListCell   *cell;

	check_stack_depth();
	foreach(cell, rows)
	{
		Form_pg_depend row = lfirst(cell);
		Column	   *column;

		if (row->classid == TypeRelationId && row->deptype == DEPENDENCY_NORMAL)
			columns = add_columns_naming(columns, TypeRelationId, row->objid);
		else if ((column = column_depending(row)) != NULL && column_uses_sequence(column))
			columns = lappend(columns, column);
	}
	return columns;
}

static Column *
primary_key_of(Oid relid)
{
	Oid			constraint;
	int			member;

	if (!OidIsValid(relid) || !bms_get_singleton_member(get_primary_key_attnos(relid, true, &constraint), &member))
		return NULL;
	return column_read(relid, (AttrNumber) (member + FirstLowInvalidHeapAttributeNumber));
}

/*
 * Doctrine and Hibernate call a sequence themselves, and store its values in a
 * column with no default.  Only the name, table_column_seq or table_seq, tells which.
 */
static Column *
column_by_convention(const char *name, Oid schema)
{
	int			length = (int) strlen(name) - (int) strlen(SEQUENCE_SUFFIX);

	if (length <= 0 || strcmp(name + length, SEQUENCE_SUFFIX) != 0)
		return NULL;
	for (int split = length; split > 0; split--)
	{
		Oid			table = name[split] == '_' ? get_relname_relid(pnstrdup(name, split), schema) : InvalidOid;
		Column	   *column = split == length ? primary_key_of(table) :
		column_named(table, pnstrdup(name + split + 1, length - split - 1));

		if (column != NULL && column->expression == NULL && !column->identity && column_type(column).holds_numbers)
			return column;
	}
	return NULL;
}

/* Anyone can name any sequence.  That must not let the author's table size or raise its tag. */
static List *
entitled_columns(List *columns, Oid sequence, Oid owner)
{
	ListCell   *cell;

	foreach(cell, columns)
	{
		Oid			role = ((const Column *) lfirst(cell))->relowner;
		bool		is_missing = false;

		if (!has_privs_of_role(role, owner) &&
			pg_class_aclcheck_ext(sequence, role, ACL_USAGE | ACL_UPDATE, &is_missing) != ACLCHECK_OK)
			columns = foreach_delete_current(columns, cell);
	}
	return columns;
}

static void
find_columns(UserSequence *sequence, const FormData_pg_class *class)
{
	Column	   *owning = owning_column(sequence->relid);
	List	   *columns = add_columns_naming(NIL, RelationRelationId, sequence->relid);
	const char *name = NameStr(class->relname);
	Column	   *home = owning != NULL || columns != NIL ? owning : column_by_convention(name, class->relnamespace);

	sequence->columns = entitled_columns(columns_unique(home != NULL ? lappend(columns, home) : columns),
										 sequence->relid, class->relowner);
	if (home != NULL && columns_contain(sequence->columns, home))
		sequence->home = home;
	sequence->tag = owning != NULL ? column_own_tag(owning) :
		quote_qualified_identifier(get_namespace_name(class->relnamespace), name);
}

/* The block that the bounds would stand for; false if there can be none. */
static bool
block_around(const FormData_pg_sequence *options, IdRange *block)
{
	if (options->seqincrement <= 0 || options->seqmin <= options->seqincrement)
		return false;
	block->start = options->seqmin - options->seqincrement;
	return !pg_add_s64_overflow(options->seqmax, options->seqincrement, &block->end) &&
		!pg_add_s64_overflow(block->end, 1, &block->end);
}

/* The columns may have been widened since the block was given. */
static bool
is_size_of_block(const UserSequence *sequence, int64 size)
{
	return size == LARGEST_BLOCK || size == block_size_for(PG_INT32_MAX) || size == block_size(sequence);
}

static void
find_block(UserSequence *sequence)
{
	IdRange		around;

	sequence->recorded_tag = block_record_read(sequence->relid, &sequence->block);
	if (!block_around(&sequence->options, &around))
		return;
	if (around.start == sequence->block.start && around.end == sequence->block.end)
		sequence->confinement = CONFINED;
	else if (is_size_of_block(sequence, around.end - around.start))
	{
		sequence->confinement = CONFINED_ELSEWHERE;
		sequence->block = around;
	}
}

UserSequence *
user_sequence_read(Oid relid)
{
	HeapTuple	class = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	HeapTuple	options = SearchSysCacheCopy1(SEQRELID, ObjectIdGetDatum(relid));
	UserSequence *sequence;

	if (!HeapTupleIsValid(class) || !HeapTupleIsValid(options) ||
		((Form_pg_class) GETSTRUCT(class))->relpersistence == RELPERSISTENCE_TEMP ||
		OidIsValid(getExtensionOfObject(RelationRelationId, relid)))
		return NULL;

	sequence = palloc(sizeof(UserSequence));
	*sequence = (UserSequence) {.relid = relid, .options = *(Form_pg_sequence) GETSTRUCT(options)};
	find_columns(sequence, (Form_pg_class) GETSTRUCT(class));
	find_block(sequence);
	return sequence;
}

/* In the order of their OIDs, which is that for locking them */
List *
user_sequences(void)
{
	List	   *rows = catalog_rows(SequenceRelationId, SequenceRelidIndexId, 0, NULL);
	List	   *sequences = NIL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		UserSequence *sequence = user_sequence_read(((Form_pg_sequence) lfirst(cell))->seqrelid);

		CHECK_FOR_INTERRUPTS();
		if (sequence != NULL)
			sequences = lappend(sequences, sequence);
	}
	return sequences;
}

/* The sequences that fill a column or its children */
List *
user_sequences_of(Column *column)
{
	List	   *relids = sequences_of(columns_with_children(list_make1(column)));
	List	   *sequences = relids == NIL ? user_sequences() : NIL;
	ListCell   *cell;

	foreach(cell, sequences)
	{
		if (!columns_contain(((const UserSequence *) lfirst(cell))->columns, column))
			sequences = foreach_delete_current(sequences, cell);
	}
	foreach(cell, relids)
	{
		UserSequence *sequence = user_sequence_read(lfirst_oid(cell));

		if (sequence != NULL)
			sequences = lappend(sequences, sequence);
	}
	return sequences;
}

static int64
read_last_value(Relation relation)
{
	Buffer		buffer = ReadBuffer(relation, 0);
	Page		page = BufferGetPage(buffer);
	HeapTupleData tuple;
	int64		last_value;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	tuple.t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, FirstOffsetNumber));
	last_value = ((Form_pg_sequence_data) GETSTRUCT(&tuple))->last_value;
	UnlockReleaseBuffer(buffer);
	return last_value;
}

/*
 * How far a sequence has got in its block; false if that cannot be read.
 * pg_sequence_last_value() would always wait, and keep a lock on each of thousands.
 */
bool
block_count_used(const UserSequence *sequence, bool wait, int64 *used)
{
	Relation	relation;
	bool		is_readable;

	if (wait)
		LockRelationOid(sequence->relid, RowExclusiveLock);
	else if (!ConditionalLockRelationOid(sequence->relid, RowExclusiveLock))
		return false;
	relation = try_relation_open(sequence->relid, NoLock);
	is_readable = relation != NULL && (RelationIsPermanent(relation) || !RecoveryInProgress());
	if (is_readable)
	{
		int64		last_value = read_last_value(relation);

		*used = Max(last_value, 0) - sequence->block.start;
	}
	if (relation != NULL)
		relation_close(relation, NoLock);
	UnlockRelationOid(sequence->relid, RowExclusiveLock);
	return is_readable;
}
