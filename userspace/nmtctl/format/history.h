/* SPDX-License-Identifier: GPL-2.0-only */
/* A history, under the rules of format.h. */
#ifndef NMTCTL_FORMAT_HISTORY_H
#define NMTCTL_FORMAT_HISTORY_H

#include "format/format.h"
#include "profile/history.h"

/* For HTML, and for JSON with style->detail, the samples must have their bands. */
void format_history(FILE *out, const struct history *h, const struct style *style);

/* The rest is between the files of format/. */
void text_history(FILE *out, const struct history *h, const struct style *style);
void json_history(FILE *out, const struct history *h, const struct style *style);
void html_history(FILE *out, const struct history *h, const struct style *style);

/* text_timeline.c: the samples as a chart, with the limit and the incidents. */
struct term;
void text_timeline(const struct term *t, const struct history *h);

#endif
