/* SPDX-License-Identifier: GPL-2.0-only */
/* The passes that complete a profile, in the order in which they run. */
#ifndef NMTCTL_DERIVE_H
#define NMTCTL_DERIVE_H

#include "analysis/analysis.h"

/* Gives the regions their categories and stack owners, and the sites the user's tags. */
void categorize_profile(struct profile *p, const struct tag_rule *tags, size_t nr_tags);

/*
 * Sorts the regions and sites, and derives the rest from them: categories, threads, ended stacks,
 * the derived members of sites, and each figure of the total, of a site or of a category that adds
 * up and is still UNKNOWN. Resident and swapped bytes are split only if every region has them, and
 * malloc and arena figures only if the total is known. Call it only once for a profile.
 */
void summarize_profile(struct profile *p);

/* Marks the frames that belong in short stacks. */
void mark_telling_frames(struct profile *p);

#endif
