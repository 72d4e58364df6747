/* SPDX-License-Identifier: GPL-2.0-only */
/* Where touches are the best evidence for the answer. */
#ifndef NMTCTL_TOUCHES_H
#define NMTCTL_TOUCHES_H

#include "analysis/claims.h"
#include "analysis/rows.h"

/* The caller turns each list into rows, or frees it. */
struct touch_shares {
	struct shares stacks; /* each stands for itself */
	struct shares huge; /* huge pages that are mostly unused, which make one row */
	struct shares
		heaps[NR_HEAPS]; /* who touched a heap where that misleads; no claim has yielded */
	uint64_t retouched; /* touches that only replaced older pages, where they were most */
};

/* Takes what touches explain better off the @claims. With @has_blocks, malloc's heap has rows of its own. */
struct touch_shares yield_to_touches(struct claims *claims, bool has_blocks);

/* Sets each site's @fills. The heap sites must have been marked. */
void mark_touching_sites(struct profile *p);

#endif
