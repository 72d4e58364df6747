/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From profiles to output: checking that a request can be met, having analysis/ make the report,
 * and handing it to format/. An int is 0, or -1 after a message.
 */
#ifndef NMTCTL_PRESENT_H
#define NMTCTL_PRESENT_H

#include "format/format.h"

/* Opens a saved snapshot ("-" is standard input), ready for a report. NULL after a message. */
struct profile *open_saved(const char *path);

/* A report on @p or, unless @before is NULL, on what has changed since @before. */
int present_report(FILE *out, const struct profile *before, const struct profile *p,
		   const struct style *style);

/* A report on each profile, for `snapshot --all`. */
int present_reports(FILE *out, struct profile *const *list, size_t count,
		    const struct style *style);

int present_layout(FILE *out, const struct profile *p, unsigned int views,
		   const struct style *style);

/* One interval of `watch`, which is added to @history. */
void present_interval(FILE *out, const struct profile *first, const struct profile *now,
		      struct history *history, const struct style *style);

#endif
