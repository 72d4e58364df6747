/* SPDX-License-Identifier: GPL-2.0-only */
/* The evidence for the answer: what each site has gained, by every figure that can speak for it. */
#ifndef NMTCTL_CLAIMS_H
#define NMTCTL_CLAIMS_H

#include "profile/report.h"

struct gain {
	int64_t committed, resident, swapped, malloc, blocks;
};

/* A site with no stack can have memory in several heaps, and then has a claim for each. */
struct claim {
	const struct site *site;
	enum heap heap; /* where its mappings are */
	struct gain gain;
};

struct claims {
	struct claim *all; /* never NULL; the caller frees it */
	size_t count;
};

/* What the sites have gained in a diff, or else what they hold. A @sign of -1 gives their losses. */
struct claims claims_new(const struct report *report, int sign);

void gain_add(struct gain *sum, const struct gain *gain, int sign);

/* Pages in use. One that only moves to or from swap is no gain. */
static inline int64_t gain_in_use(const struct gain *gain)
{
	return gain->resident + gain->swapped;
}

#endif
