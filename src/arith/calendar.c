/*-------------------------------------------------------------------------
 *
 * calendar.c
 *	  Between Unix milliseconds and dates in UTC, from the year 1 on.
 *
 *-------------------------------------------------------------------------
 */
#include "arith/calendar.h"

#define MS_PER_DAY	INT64_C(86400000)

static int
days_in_month(int year, int month)
{
	static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	bool		leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return days[month - 1] + (month == 2 && leap);
}

/* Days from the start of the year 1 to the start of this one */
static int
days_before_year(int year)
{
	int			past = year - 1;

	return past * 365 + past / 4 - past / 100 + past / 400;
}

bool
civil_is_valid(const CivilTime *t)
{
	return t->year >= 1 && t->month >= 1 && t->month <= 12 &&
		t->day >= 1 && t->day <= days_in_month(t->year, t->month) &&
		t->hour < 24 && t->minute < 60 && t->second < 60;
}

int64_t
ms_from_civil(const CivilTime *t)
{
	int			days = days_before_year(t->year) + t->day - 1;

	for (int month = 1; month < t->month; month++)
		days += days_in_month(t->year, month);

	return LAYOUT_MIN_EPOCH_MS + days * MS_PER_DAY +
		((t->hour * 60 + t->minute) * 60 + t->second) * 1000 + t->ms;
}

CivilTime
civil_from_ms(int64_t unix_ms)
{
	int			days = (int) ((unix_ms - LAYOUT_MIN_EPOCH_MS) / MS_PER_DAY);
	int			ms = (int) ((unix_ms - LAYOUT_MIN_EPOCH_MS) % MS_PER_DAY);
	CivilTime	t;

	t.year = days / 366 + 1;
	while (days >= days_before_year(t.year + 1))
		t.year++;
	days -= days_before_year(t.year);

	for (t.month = 1; days >= days_in_month(t.year, t.month); t.month++)
		days -= days_in_month(t.year, t.month);
	t.day = days + 1;

	t.hour = ms / 3600000;
	t.minute = ms / 60000 % 60;
	t.second = ms / 1000 % 60;
	t.ms = ms % 1000;
	return t;
}
