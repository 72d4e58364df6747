/* SPDX-License-Identifier: GPL-2.0-only */
/* What nmtctl concludes: a profile goes in, and data that every format shares comes out. */
#ifndef NMTCTL_ANALYSIS_H
#define NMTCTL_ANALYSIS_H

#include "profile/layout.h"
#include "profile/report.h"

/* --tag NAME=FUNCTION_GLOB */
struct tag_rule {
	const char *name, *glob;
};

/* Derives all that a newly captured profile lacks: categories, splits and telling frames. */
void analyze_captured(struct profile *p, const struct tag_rule *tags, size_t nr_tags);

/* The same for a saved one, which has its categories and mostly its splits too. */
void analyze_loaded(struct profile *p);

/* What a report is wanted for. All zeros gives the defaults. */
struct request {
	enum figure by; /* ranks sites */
	enum sort_key sort;
	bool every_row; /* also those that are too small to matter */
	uint64_t scale; /* bytes to a unit in the findings' sentences; 0 chooses one for each */
};

/* A report on @p or, unless @before is NULL, on what has changed since @before. */
struct report *report_new(const struct profile *before, const struct profile *p,
			  const struct request *wanted);
void report_free(struct report *report);

struct layout *layout_new(const struct profile *p);
void layout_free(struct layout *layout);

#endif
