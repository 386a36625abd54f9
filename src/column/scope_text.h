/*-------------------------------------------------------------------------
 *
 * scope_text.h
 *	  The text that stands for a scope.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SCOPE_TEXT_H
#define LEAF_SCOPE_TEXT_H

#include "fmgr.h"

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

/* The arguments of a draw.  The second of these uses fn_extra. */
extern text *tag_of_call(FunctionCallInfo fcinfo);
extern void scope_of_call(FunctionCallInfo fcinfo, ScopeText *scope);

#endif							/* LEAF_SCOPE_TEXT_H */
