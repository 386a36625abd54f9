/*-------------------------------------------------------------------------
 *
 * schema.h
 *	  What the catalogs say of users' columns, and the IDs that those hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCHEMA_H
#define LEAF_SCHEMA_H

#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "nodes/pg_list.h"
#include "storage/block.h"
#include "storage/bufmgr.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "arith/arith.h"

/* ----------
 * Users' columns, and the generators that their defaults call (column.c)
 *
 * Nothing records which columns are attached: their defaults say so, whoever
 * wrote them.  All here reads the catalogs alone.  It waits for no lock on a
 * user's table and runs no user's code, so the worker and monitors may call it.
 * ----------
 */

typedef enum Generator
{
	GENERATOR_NONE,
	GENERATOR_SEGMENT,
	GENERATOR_SNOWFLAKE,
	GENERATOR_UUID,
	GENERATOR_UUIDV7,
} Generator;

/* What a default draws from, if it is one call with constant arguments */
typedef struct Draw
{
	Generator	generator;
	char	   *tag;			/* NULL unless GENERATOR_SEGMENT */
	bool		is_key;			/* leaf_next_key rather than leaf_next_id */
	Layout		layout;			/* for GENERATOR_SNOWFLAKE */
} Draw;

static inline bool
draws_numbers(const Draw *draw)
{
	return draw->generator == GENERATOR_SEGMENT || draw->generator == GENERATOR_SNOWFLAKE;
}

static inline bool
is_table_kind(char relkind)
{
	return relkind == RELKIND_RELATION || relkind == RELKIND_PARTITIONED_TABLE || relkind == RELKIND_FOREIGN_TABLE;
}

/* A column of a table, foreign table or view */
typedef struct Column
{
	Oid			relid;
	char		relkind;
	char		relpersistence;
	bool		relispartition;
	Oid			relnamespace;
	Oid			relowner;

	AttrNumber	attnum;
	char	   *name;
	Oid			type;
	int32		typmod;
	char		identity;		/* as in pg_attribute */
	bool		is_generated;

	Node	   *expression;		/* its default or its domain's, less outer
								 * casts; NULL if it has none */
	ObjectAddress holder;		/* the row of pg_attrdef or pg_type with that */
	Draw		draw;
} Column;

/* A null tag stands for snowflake IDs. */
static inline bool
draws_from(const Column *column, const char *tag)
{
	if (tag == NULL)
		return column->draw.generator == GENERATOR_SNOWFLAKE;
	return column->draw.tag != NULL && strcmp(column->draw.tag, tag) == 0;
}

/* The extension's functions that users' defaults and triggers call */
typedef enum LeafFunction
{
	FUNCTION_NEXT_ID,
	FUNCTION_NEXT_KEY,
	FUNCTION_SNOWFLAKE,
	FUNCTION_SNOWFLAKE_IN_LAYOUT,
	FUNCTION_MAKE_LAYOUT,
	FUNCTION_UUIDV7,
	FUNCTION_FOLLOW_ROW,
} LeafFunction;

/* draw.c */
extern Oid	leaf_function_oid(LeafFunction function);
extern const char *generator_name(Generator generator);
extern Node *strip_casts(Node *expression);
extern char *literal_text(Node *node);
extern Draw draw_from_expression(Node *expression);

/*
 * column.c
 *
 * Lists hold Column pointers.  Dropped columns, other kinds of relation, shards
 * and other connections' temporary tables are left out, or read as NULL.
 */
extern Column *column_read(Oid relid, AttrNumber attnum);
extern Column *column_named(Oid relid, const char *name);
extern List *all_domains(void);
extern Node *domain_default(Oid type);
extern List *columns_of_table(Oid relid);
extern List *columns_with_defaults(void);
extern List *columns_add(List *columns, Oid relid, AttrNumber attnum);
extern List *columns_add_named(List *columns, Oid relid, const char *name);
extern List *columns_unique(List *columns);
extern bool columns_contain(const List *sorted, const Column *column);
extern bool column_uses_sequence(const Column *column);

/* tag_index.c */
extern List *columns_on_tag(const char *tag);

/* ----------
 * Following pg_depend from and to users' columns (depend.c)
 * ----------
 */

/* These two return copies of rows, as a list of Form_pg_depend. */
extern List *dependents_of(Oid classid, Oid objid);
extern List *dependencies_of(Oid classid, Oid objid);

extern Column *column_of_default(Oid attrdef);
extern List *columns_with_references(List *columns);

/* ----------
 * Which IDs a column's type can hold (type.c)
 * ----------
 */

typedef struct ColumnType
{
	Oid			base;			/* the type beneath its domains */
	bool		is_text;
	int32		max_chars;		/* of a text; PG_INT32_MAX if unlimited */
	bool		holds_numbers;
	int64		capacity;		/* it holds every ID up to this one;
								 * PG_INT64_MAX unless holds_numbers */
} ColumnType;

extern ColumnType column_type(const Column *column);
extern int64 columns_capacity(List *columns);

/* ----------
 * Where users' tables call one of the extension's functions (function_use.c)
 * ----------
 */

/* A column that a default or a trigger fills with the function's help */
typedef struct FunctionUse
{
	Column	   *column;
	const char *tag;			/* NULL unless the value is just a draw from
								 * this */
} FunctionUse;

extern const char *tag_in_call(const FuncExpr *call);

/* Lists of FunctionUse pointers */
extern List *uses_of_function(Oid function);
extern List *function_uses(const char *name);
extern List *scoped_id_uses(void);
extern List *gapless_number_uses(void);

/* A list of Column pointers; assigns a transaction ID */
extern List *columns_on_scope(const char *tag);

static inline bool
tag_is_scope_of(const char *tag, const char *parent)
{
	size_t		length = strlen(parent);

	return strncmp(tag, parent, length) == 0 && tag[length] == ':';
}

/* ----------
 * Finding and locking the columns that change together (family.c)
 * ----------
 */

/* Given the columns found so far, read all that belong with them afresh. */
typedef List *(*FamilyFinder) (List *columns, const void *arg);

extern void check_column_arguments(FunctionCallInfo fcinfo);
extern void check_is_table(Oid relid);
extern void check_read_committed(const char *action);

extern Oid	partition_root(Oid relid);
extern List *tables_with_partitions(const List *relids);
extern List *column_with_descendants(const Column *column, LOCKMODE mode);
extern List *columns_with_children(const List *columns);

extern Column *column_open(Oid relid, const char *name, LOCKMODE mode);
extern Column *family_open(Oid relid, const char *name, LOCKMODE mode);
extern List *family_lock(Column *root, FamilyFinder find, const void *arg, LOCKMODE mode);

/* ----------
 * Tables that Citus or TimescaleDB has divided (distributed.c, hypertable.c)
 * ----------
 */

extern bool table_is_distributed(Oid relid);
extern bool table_is_shard(Oid relid);
extern bool table_is_hypertable(Oid relid);
extern bool table_is_chunk(Oid relid);

/* ----------
 * The tags that are named after a column (own_tag.c)
 * ----------
 */

extern char *column_own_tag(const Column *column);
extern char *column_free_tag(const Column *column);
extern bool column_owns_tag(const Column *column, const char *tag);

/* ----------
 * Quoted names of tables and columns, for statements and messages (label.c)
 * ----------
 */

extern int	compare_strings(const ListCell *a, const ListCell *b);
extern char *relation_label(Oid relid);
extern char *column_label(const Column *column);
extern char *columns_label(const List *columns);

/* ----------
 * Running SQL on users' tables (statement.c)
 * ----------
 */

typedef struct SavedUser
{
	Oid			user;
	int			security_context;
	int			guc_level;
} SavedUser;

extern SavedUser user_switch(Oid role);
extern void user_restore(SavedUser saved);

extern List *run_statement(const char *statement);
extern void plan_check_as_role(SPIPlanPtr plan, Oid role);
extern void run_on_partitions(const Column *column, const char *statement);
extern void column_set_default(const Column *column, const char *expression);

/* ----------
 * Reading IDs straight from users' tables (scan.c)
 * ----------
 */

/* Stands for a highest ID where there is none; Max() ignores it. */
#define NO_HIGHEST_ID INT64CONST(-1)

/*
 * A search of one column or several.  Start with "highest" at NO_HIGHEST_ID, and
 * finish with search_end().
 */
typedef struct IdSearch
{
	bool		in_draw;		/* any statement may be under way */
	bool		outlives_rollback;	/* count what this transaction deleted */
	int64		below;			/* if not 0, count only lower IDs */
	int64		uncommitted_below;	/* the same, for uncommitted rows */

	Snapshot	start;			/* taken before the first table is read */
	int64		highest;
	bool		is_incomplete;	/* a table was being rewritten */
	bool		has_passed_over;	/* an uncommitted row that was too high */
	bool		has_new_file;	/* a rollback would bring back a table's old
								 * file */
} IdSearch;

/* Negative for a value that no generator could produce.  "type" is no domain. */
extern int64 id_from_value(Datum value, Oid type);

/*
 * Add the IDs that are or may come to be in a column.  This checks no privilege,
 * reads no child table, and finds nothing in a view or a foreign table.
 */
extern void scan_column(IdSearch *search, const Column *column);

/* The same in steps, for a caller that has a choice.  "table" is open. */
extern bool scan_if_cheap(IdSearch *search, Relation table, AttrNumber attnum);
extern BlockNumber scan_blocks(IdSearch *search, Relation table, AttrNumber attnum, BlockNumber first, BlockNumber count);

/* The WAL position of a block's latest change, if its relation is logged */
extern XLogRecPtr block_changed_at(Relation relation, BlockNumber block, BufferAccessStrategy strategy);

extern void search_end(IdSearch *search);

/* ----------
 * The highest ID that users' columns hold (stored.c)
 * ----------
 */

/* As scan_column(), but a foreign or distributed table is queried, with a role's user mapping. */
extern void search_column(IdSearch *search, const Column *column, Oid reader);

/* In these columns and their children, which the current user must be able to read */
extern int64 columns_highest_stored(List *columns);

#endif							/* LEAF_SCHEMA_H */
