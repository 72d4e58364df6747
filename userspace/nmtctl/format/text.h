/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces of text reports. Where @d is not NULL, @p is its later profile and changes show. */
#ifndef NMTCTL_TEXT_H
#define NMTCTL_TEXT_H

#include "format/term.h"
#include "format/writers.h"
#include "util/units.h"

#define TABLE_ROWS 16U

/* text_process.c: what concerns the whole process. */
void text_title(const struct term *t, const struct profile *p, const struct diff *d);
void text_extras(const struct term *t, const struct report *report);
void text_limits(const struct term *t, const struct profile *p);

/* text_table.c: the total by category or thread, in at most @max_rows rows. */
void text_table(const struct term *t, const struct profile *p, const struct diff *d,
		size_t max_rows);

/* text_findings.c: those that belong in this place. */
void text_findings(const struct term *t, const struct report *report, enum finding_place place);

/* text_diff.c: the answer, in at most @max_rows rows. */
void text_growth(const struct term *t, const struct report *report, size_t max_rows);

/* text_site.c: finishes the line, which has reached @column, with the row's lead and stack. */
void text_row(const struct term *t, const struct row *row, int column);
/* The same after @owner, which says whose row it is. */
void text_owned_row(const struct term *t, const char *owner, const struct row *row, int column);
/* A site's whole stack, one frame to a line, with a last line if it is cut. */
void text_whole_stack(FILE *out, const struct site *site, int indent);
/* A longer stack than a row has, with files and lines. */
void text_site_frames(const struct term *t, const struct site *site);
/* A paragraph with all its figures and that stack. */
void text_site_detail(const struct term *t, const struct site *site, const struct delta *delta);

/* text_map.c */
void text_map(const struct term *t, const struct report *report);

/* In the report's scale; figures that are counts get no unit. */
struct short_text figure_text(const struct term *t, enum figure figure, uint64_t value);
struct short_text figure_change(const struct term *t, enum figure figure, int64_t change);

static inline struct short_text bytes_text(const struct term *t, uint64_t bytes)
{
	return size_text(bytes, t->style->scale);
}

/* Enough columns for any likely size. */
static inline int size_width(const struct term *t)
{
	return !t->style->scale ? 5 : t->style->scale == 1 ? 14 : 12;
}

#endif
