/*-------------------------------------------------------------------------
 *
 * funcutil.h
 *	  Small things that SQL-callable functions share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FUNCUTIL_H
#define LEAF_FUNCUTIL_H

#include "fmgr.h"

#include "arith/range.h"

extern Datum result_row(FunctionCallInfo fcinfo, const Datum *values, const bool *nulls);
extern Datum result_range(IdRange range);
extern Datum result_interval(int64 microseconds);
extern bool may_execute(Oid function);
extern void report_null_argument(const char *name) __attribute__((noreturn));
extern void check_not_null(FunctionCallInfo fcinfo, int argument, const char *name);

#endif							/* LEAF_FUNCUTIL_H */
