/*-------------------------------------------------------------------------
 *
 * syscatalog.h
 *	  Small lookups in PostgreSQL's own catalogs, which lock no user's object.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SYSTEM_H
#define LEAF_SYSTEM_H

#include "access/skey.h"

extern bool catalog_has_row(Oid catalog, Oid index, int nkeys, ScanKey keys);
extern Oid	function_in_schema(Oid schema, const char *name, int nargs, const Oid *types);
extern Oid	relation_owner(Oid relid);
extern bool relation_is_subscribed(Oid relid);

#endif							/* LEAF_SYSTEM_H */
