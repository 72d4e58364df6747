/* SPDX-License-Identifier: GPL-2.0-only */
/* What each format offers to format.c, and what they share. */
#ifndef NMTCTL_WRITERS_H
#define NMTCTL_WRITERS_H

#include "format/emit.h"
#include "format/format.h"
#include "analysis/diff.h"
#include "analysis/layout.h"

void text_profile(FILE *out, const struct profile *p, const struct style *style);
void text_diff(FILE *out, struct diff *d, const struct style *style);
void text_analysis(FILE *out, const struct layout *layout, unsigned int views,
		   const struct style *style);

void hotspot_profile(FILE *out, const struct profile *p, const struct style *style);
void hotspot_diff(FILE *out, const struct diff *d, const struct style *style);

/* These write the changes if @d is not NULL; @p is then its later profile. */
int pprof_write(FILE *out, const struct profile *p, const struct diff *d,
		const struct style *style);
void folded_write(FILE *out, const struct profile *p, const struct diff *d,
		  const struct style *style);

void prometheus_write(FILE *out, const struct profile *const *list, size_t count);

void svg_analysis(FILE *out, const struct layout *layout, unsigned int views,
		  const struct style *style);

void json_analysis(FILE *out, const struct layout *layout, unsigned int views,
		   const struct style *style);
void json_profile(FILE *out, const struct profile *p, const struct style *style);
void json_diff(FILE *out, const struct diff *d, const struct style *style);
void json_watch(FILE *out, const struct diff *d, const struct style *style);

/* The figure that ranks the sites of one profile. */
static inline enum figure style_figure(const struct style *style)
{
	return style->by == FIG_COUNT ? FIG_COMMITTED : style->by;
}

/* How many of @count rows to show, given the list's @usual length. */
static inline size_t style_rows(const struct style *style, size_t count, size_t usual)
{
	size_t limit = style->top ?: usual;

	return count < limit ? count : limit;
}

#endif
