/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What the files of arith/ share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ARITH_PRIVATE_H
#define LEAF_ARITH_PRIVATE_H

#include "arith/arith.h"

/* layout.c */
extern bool layout_refuse(LayoutError *error, const char *hint, const char *format,...)
			__attribute__((format(printf, 3, 4)));

/* ----------
 * Between Unix milliseconds and dates in UTC, from the year 1 on (calendar.c)
 * ----------
 */

/* A time in the proleptic Gregorian calendar */
typedef struct CivilTime
{
	int			year;
	int			month;
	int			day;
	int			hour;
	int			minute;
	int			second;
	int			ms;
} CivilTime;

extern bool civil_is_valid(const CivilTime *t);
extern int64_t ms_from_civil(const CivilTime *t);
extern CivilTime civil_from_ms(int64_t unix_ms);

#endif							/* LEAF_ARITH_PRIVATE_H */
