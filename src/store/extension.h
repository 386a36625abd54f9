/*-------------------------------------------------------------------------
 *
 * extension.h
 *	  Finding the extension's own relations.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_EXTENSION_H
#define LEAF_EXTENSION_H

extern Oid	extension_relid(const char *name, bool missing_ok);
extern char *extension_schema_name(void);
extern void report_not_installed(void) __attribute__((noreturn));
extern void report_altered(const char *relation, const char *problem) __attribute__((noreturn));

#endif							/* LEAF_EXTENSION_H */
