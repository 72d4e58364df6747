/* SPDX-License-Identifier: GPL-2.0-only */
/* What each format offers to format.c, and what they share. */
#ifndef NMTCTL_WRITERS_H
#define NMTCTL_WRITERS_H

#include "format/emit.h"
#include "format/format.h"

void text_profile(FILE *out, const struct report *report, const struct style *style);
void text_diff(FILE *out, const struct report *report, const struct style *style);
void json_write(FILE *out, const struct report *report, const struct style *style);
void json_watch(FILE *out, const struct report *report, const struct style *style);
/* Adds the row's "bytes", "sites" and "text" to the object that is open. */
void emit_row(struct emitter *e, const struct row *row);
void hotspot_write(FILE *out, const struct report *report, const struct style *style);
/* The samples of all the reports, of which there is at least one, go into one file. */
int pprof_write(FILE *out, const struct report *const *list, size_t count,
		const struct style *style);
void folded_write(FILE *out, const struct report *report, const struct style *style);
void html_report(FILE *out, const struct report *report, const struct style *style);
void prometheus_write(FILE *out, const struct report *const *list, size_t count);

void text_layout(FILE *out, const struct layout *layout, unsigned int views,
		 const struct style *style);
void json_layout(FILE *out, const struct layout *layout, unsigned int views,
		 const struct style *style);
void svg_layout(FILE *out, const struct layout *layout, unsigned int views,
		const struct style *style);

/* How many of @count rows to show, given the list's @usual length. */
static inline size_t style_rows(const struct style *style, size_t count, size_t usual)
{
	size_t limit = style->top ?: usual;

	return count < limit ? count : limit;
}

#endif
