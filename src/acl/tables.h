/*-------------------------------------------------------------------------
 *
 * tables.h
 *	  The right to draw that comes with the right to insert.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_TAG_ACL_TABLES_H
#define LEAF_TAG_ACL_TABLES_H

#include "nodes/pg_list.h"

typedef bool (*TableTest) (Oid relid, void *arg);

/* Does a table that passes the test name the tag in a default or a trigger? */
extern bool any_table_names_tag(const char *tag, TableTest test, void *arg);

/*
 * The relations through which a role can insert into a table, that one included;
 * NIL if it cannot.
 */
extern List *insert_path(Oid role, Oid relid);

#endif							/* LEAF_TAG_ACL_TABLES_H */
