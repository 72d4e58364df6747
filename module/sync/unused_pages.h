/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling whether a sampled page came with a transparent huge page and was never used. The hardware
 * keeps no record of that. Such a page holds only zeros, while its huge page has data elsewhere. A
 * huge page with no data at all was cleared or populated on purpose.
 */
#ifndef NMT_SYNC_UNUSED_PAGES_H
#define NMT_SYNC_UNUSED_PAGES_H

#include "compat/env.h"

#define NMT_SEARCHED_SITES 16

struct nmt_page_verdict {
	u8 flags, huge_shift; /* as in struct nmt_touch_info */
};

/* It reads about a thousand pages and NMT_SEARCHED_SITES huge ones, however many it is asked about. */
struct nmt_page_judge {
	u64 stride, asked; /* it reads one page in so many, */
	struct nmt_page_verdict last; /* and says the same of those that follow */
	struct {
		u32 site;
		bool has_data;
	} searched[NMT_SEARCHED_SITES]; /* one huge page speaks for all of its site's */
	unsigned int searched_count;
	unsigned int work; /* in the units of struct nmt_page_walk */
};

void nmt_page_judge_init(struct nmt_page_judge *judge, u64 touches);
/* The page at @pfn was mapped a moment ago, and @site had touched it. It does not sleep. */
struct nmt_page_verdict nmt_page_judge(struct nmt_page_judge *judge, unsigned long pfn, u32 site);

#endif /* NMT_SYNC_UNUSED_PAGES_H */
