/*-------------------------------------------------------------------------
 *
 * column.h
 *	  Users' columns, and the generators that their defaults call.
 *
 * Nothing records which columns are attached: their defaults say so, whoever
 * wrote them.  All here reads the catalogs alone.  It waits for no lock on a
 * user's table and runs no user's code, so the worker and monitors may call it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_COLUMN_DEFAULT_H
#define LEAF_COLUMN_DEFAULT_H

#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "nodes/pg_list.h"

#include "arith/layout.h"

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
 * Lists hold Column pointers.  Dropped columns, other kinds of relation and
 * other connections' temporary tables are left out, or read as NULL.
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
extern int64 tag_capacity(const char *tag);

/* removed.c */
extern bool tag_may_regain_columns(const char *tag, const List *columns);

#endif							/* LEAF_COLUMN_DEFAULT_H */
