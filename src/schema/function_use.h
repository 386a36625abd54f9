/*-------------------------------------------------------------------------
 *
 * function_use.h
 *	  Where users' tables call one of the extension's functions.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FUNCTION_USE_H
#define LEAF_FUNCTION_USE_H

#include "schema/column.h"

/* A column that a default or a trigger fills with the function's help */
typedef struct FunctionUse
{
	Column	   *column;
	const char *tag;			/* NULL unless the value is just a draw from
								 * this */
} FunctionUse;

/* A trigger whose arguments begin with a column and a tag */
typedef struct NumberingTrigger
{
	Oid			function;
	Oid			relid;
	const char *column;
	const char *tag;
} NumberingTrigger;

extern bool numbering_trigger_read(Oid oid, NumberingTrigger *trigger);
extern Node *first_argument(const FuncExpr *call);

/* Lists of FunctionUse pointers */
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

#endif							/* LEAF_FUNCTION_USE_H */
