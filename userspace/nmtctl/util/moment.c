// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/moment.h"

#define DAY 86400
#define DIGITS "0123456789"
#define SPACES " \t\r\n"
#define MAX_MOMENT 253402300799.0 /* the end of the year 9999 */

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, SPACES);
}

/* Passes over @word and the spaces after it, if it comes next. */
static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*text, word, length) != 0 ||
	    (isalpha((unsigned char)*word) && isalpha((unsigned char)(*text)[length])))
		return false;
	*text = skip_spaces(*text + length);
	return true;
}

/* The seconds in the unit that comes next, or 0. */
static double take_unit(const char **text)
{
	static const struct {
		const char *names[6];
		double seconds;
	} units[] = {
		{ { "s", "sec", "secs", "second", "seconds" }, 1 },
		{ { "m", "min", "mins", "minute", "minutes" }, 60 },
		{ { "h", "hr", "hrs", "hour", "hours" }, 3600 },
		{ { "d", "day", "days" }, DAY },
		{ { "w", "week", "weeks" }, 7 * DAY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *name = units[i].names; *name; name++)
			if (take_word(text, *name))
				return units[i].seconds;
	return 0;
}

/* 2h, -2h, 1h30m, 1.5 days ago */
static bool parse_ago(const char *text, time_t now, time_t *moment)
{
	double seconds = 0;

	take_word(&text, "-");
	do {
		double amount, unit;
		char *end;

		if (!isdigit((unsigned char)*text))
			return false;
		amount = strtod(text, &end);
		text = skip_spaces(end);
		unit = take_unit(&text);
		if (!unit)
			return false;
		seconds += amount * unit;
	} while (*text && !take_word(&text, "ago"));
	*moment = seconds < (double)now ? now - (time_t)seconds : 0;
	return !*text;
}

/* Passes over the first of @formats that fits. They end with NULL. */
static bool take_format(const char **text, const char *const *formats, struct tm *parts)
{
	for (; *formats; formats++) {
		struct tm tried = *parts;
		const char *end = strptime(*text, *formats, &tried);

		if (end && !isdigit((unsigned char)*end)) {
			*parts = tried;
			*text = skip_spaces(end);
			return true;
		}
	}
	return false;
}

static bool take_date(const char **text, struct tm *parts)
{
	static const char *const formats[] = { "%Y-%m-%d", "%Y/%m/%d", "%4Y%2m%2d", NULL };

	return strspn(*text, DIGITS) >= 4 && take_format(text, formats, parts);
}

static bool take_time_of_day(const char **text, bool has_date, struct tm *parts)
{
	static const char *const formats[] = { "%I:%M:%S %p", "%I:%M %p", "%I %p",
					       "%H:%M:%S",    "%H:%M",	  NULL };
	static const char *const packed[] = { "%2H%2M%2S", "%2H%2M", NULL };
	size_t digits = strspn(*text, DIGITS);

	if (!take_format(text, has_date && digits > 2 && digits % 2 == 0 ? packed : formats, parts))
		return false;
	if (**text == '.' || **text == ',')
		*text = skip_spaces(*text + 1 + strspn(*text + 1, DIGITS));
	return true;
}

/* Sets *@offset, the seconds east of UTC, if a zone comes next. */
static bool take_zone(const char **text, long *offset)
{
	static const char *const formats[] = { "%z", NULL };
	bool is_utc = take_word(text, "UTC") || take_word(text, "GMT") || take_word(text, "Z");
	struct tm parts = {};
	bool has_offset = take_format(text, formats, &parts);

	*offset = parts.tm_gmtoff;
	return is_utc || has_offset;
}

/* The local zone's own name, as this program prints it, changes nothing. */
static void take_local_zone(const char **text)
{
	tzset();
	if (!take_word(text, tzname[0]))
		take_word(text, tzname[1]);
}

static bool is_real_date(const struct tm *date)
{
	struct tm parts = { .tm_year = date->tm_year,
			    .tm_mon = date->tm_mon,
			    .tm_mday = date->tm_mday };

	return timegm(&parts) >= 0 && parts.tm_mday == date->tm_mday;
}

/* @clock's time of day, on the day that is @days after that of @date. */
static time_t combine(struct tm date, int days, const struct tm *clock, const long *offset)
{
	date.tm_mday += days;
	date.tm_hour = clock->tm_hour;
	date.tm_min = clock->tm_min;
	date.tm_sec = clock->tm_sec;
	date.tm_isdst = -1;
	return offset ? timegm(&date) - *offset : mktime(&date);
}

static bool parse_calendar(const char *text, time_t now, time_t latest, time_t *moment)
{
	bool is_yesterday = take_word(&text, "yesterday"), has_date, has_time, has_zone;
	struct tm date, clock = {};
	int days = -is_yesterday;
	long offset;

	localtime_r(&now, &date);
	has_date = is_yesterday || take_word(&text, "today") || take_date(&text, &date);
	if (has_date && !take_word(&text, "T"))
		take_word(&text, "at");
	has_time = take_time_of_day(&text, has_date, &clock);
	has_zone = take_zone(&text, &offset);
	if (!has_zone)
		take_local_zone(&text);
	if (*text || !(has_date || has_time) || !is_real_date(&date))
		return false;
	if (!has_date) {
		localtime_r(&latest, &date);
		days = 2;
	}
	do {
		*moment = combine(date, days--, &clock, has_zone ? &offset : NULL);
	} while (!has_date && *moment > latest);
	*moment = *moment < 0 ? 0 : *moment;
	return true;
}

/* @1798081200, or ten digits alone */
static bool parse_epoch(const char *text, time_t *moment)
{
	bool is_marked = take_word(&text, "@");
	size_t digits = strspn(text, DIGITS);
	char *end;
	double seconds = strtod(text, &end);

	if (!digits || (!is_marked && digits != 10) || *skip_spaces(end) || seconds > MAX_MOMENT)
		return false;
	*moment = (time_t)seconds;
	return true;
}

bool parse_moment(const char *text, time_t now, time_t latest, time_t *moment)
{
	text = skip_spaces(text);
	if (take_word(&text, "now")) {
		*moment = now;
		return !*text || (*text == '-' && parse_ago(text, now, moment));
	}
	return parse_ago(text, now, moment) || parse_epoch(text, moment) ||
	       parse_calendar(text, now, latest, moment);
}

struct short_text moment_text(uint64_t seconds, const char *format)
{
	time_t when = (time_t)seconds;
	struct short_text text;
	struct tm parts;

	tzset();
	if (seconds == UINT64_MAX || !localtime_r(&when, &parts) ||
	    !strftime(text.s, sizeof(text.s), format, &parts))
		return (struct short_text){ "-" };
	return text;
}
