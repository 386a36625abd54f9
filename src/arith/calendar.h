/*-------------------------------------------------------------------------
 *
 * calendar.h
 *	  Between Unix milliseconds and dates in UTC, from the year 1 on.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CALENDAR_H
#define LEAF_CALENDAR_H

#include "arith/arith.h"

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

#endif							/* LEAF_CALENDAR_H */
