/*-------------------------------------------------------------------------
 *
 * scope_text.h
 *	  The text that stands for a scope.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCOPE_TEXT_H
#define LEAF_SCOPE_TEXT_H

#include "runtime/funcutil.h"

/* Fits a uuid, which is the longest of the types that need printing */
#define SCOPE_BUFFER_SIZE 40

/* Not terminated.  It points into the value, or into its own buffer. */
typedef struct ScopeText
{
	const char *data;
	int			length;
	char		buffer[SCOPE_BUFFER_SIZE];
} ScopeText;

extern bool scope_type_is_supported(Oid type);
extern void scope_to_text(Oid type, Datum value, ScopeText *scope);
extern Oid	scope_type_of_call(const FmgrInfo *flinfo);

static inline text *
tag_of_call(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(0)))
		report_null_argument("tag");
	return PG_GETARG_TEXT_PP(0);
}

static inline Datum
scope_of_call(FunctionCallInfo fcinfo)
{
	if (unlikely(PG_ARGISNULL(1)))
		report_null_argument("scope");
	return PG_GETARG_DATUM(1);
}

#endif							/* LEAF_SCOPE_TEXT_H */
