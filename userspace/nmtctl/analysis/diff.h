/* SPDX-License-Identifier: GPL-2.0-only */
/* Comparing two profiles. */
#ifndef NMTCTL_ANALYSIS_DIFF_H
#define NMTCTL_ANALYSIS_DIFF_H

#include "profile/report.h"

/* Growth is that of the figure @by; for FIG_NONE, the most of committed, used and malloc bytes. */
struct diff *diff_new(const struct profile *before, const struct profile *after, enum figure by,
		      enum sort_key sort);
void diff_free(struct diff *d);

/* For each site of @after, its counterpart in @before or NULL. The caller frees the array. */
const struct site **match_sites(const struct profile *before, const struct profile *after,
				bool same_space);

#endif
