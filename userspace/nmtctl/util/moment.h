/* SPDX-License-Identifier: GPL-2.0-only */
/* Moments as people type and read them, in the local time zone. Each is in seconds since the epoch. */
#ifndef NMTCTL_MOMENT_H
#define NMTCTL_MOMENT_H

#include <time.h>

#include "util/units.h"

#define MOMENT_EXAMPLES "a time such as 03:00, '2026-12-24 03:00', 2026-12-24T03:00:00Z or 2h"

/*
 * Takes the whole of @text, or returns false. A length of time counts back from @now. A time of day
 * with no date is the latest one that is not after @latest.
 */
bool parse_moment(const char *text, time_t now, time_t latest, time_t *moment);

/* As strftime() writes it with @format. */
struct short_text moment_text(uint64_t seconds, const char *format);

#define MOMENT_FULL "%F %T"
#define MOMENT_WITH_ZONE "%F %H:%M %Z"

#endif
