/* SPDX-License-Identifier: GPL-2.0-only */
/* The evidence for the answer: what each site has gained, by every figure that can speak for it. */
#ifndef NMTCTL_CLAIMS_H
#define NMTCTL_CLAIMS_H

#include "profile/report.h"
#include "util/idmap.h"

#define REAL_GROWTH (4LL << 20)
#define SLIGHT 16 /* a difference of this fraction or less is not worth telling */

struct gain {
	int64_t committed, resident, swapped, malloc, blocks;
	int64_t inherited; /* resident anonymous pages that another process has too */
};

/* A site with no stack can have memory in several heaps, and then has a claim for each. */
struct claim {
	const struct site *site;
	enum heap heap; /* where its mappings are */
	struct gain gain;
};

struct claims {
	struct claim *all; /* never NULL */
	size_t count;
	int64_t borrowed; /* shared pages of files and shared memory, which are in no claim */

	const struct report *report;
	int sign;
	bool other_allocator;
	struct idmap index; /* by site id and heap, in the order of @all */
	const struct site **current[2]; /* by position in the report's profile, and in the earlier */
};

/* What the sites have gained in a diff, or else what they hold. A @sign of -1 gives their losses. */
struct claims claims_new(const struct report *report, int sign);
void claims_free(struct claims *claims);

/* The site that claims use for site @id of @p, which is either profile of a diff; or NULL. */
const struct site *claims_site(const struct claims *claims, const struct profile *p, uint32_t id);
/* The claim on a region of @p, which is added if need be and lasts until the next is; or NULL. */
struct claim *claims_on_region(struct claims *claims, const struct profile *p,
			       const struct region *r);

/* Takes up to @bytes off the claim's mappings, and returns the rest. */
int64_t claim_yield(struct claim *claim, int64_t bytes);

/* How far the true figure may be from an estimate of @bytes, with one sample in each @interval. */
int64_t sampling_error(int64_t bytes, uint64_t interval);

/* Mappings count by their size, unless the pages in use have gained clearly more. */
enum figure gain_figure(const struct gain *gain);

struct gain gain_from(const struct delta *delta);
void gain_add(struct gain *sum, const struct gain *gain, int sign);

/* Pages in use. One that only moves to or from swap is no gain. */
static inline int64_t gain_in_use(const struct gain *gain)
{
	return gain->resident + gain->swapped;
}

#endif
