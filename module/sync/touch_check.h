/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the page tables which touches still have their pages. */
#ifndef NMT_SYNC_TOUCH_CHECK_H
#define NMT_SYNC_TOUCH_CHECK_H

#include "target/space.h"
#include "unused_pages.h"

enum nmt_count_purpose {
	NMT_COUNT_FOR_SNAPSHOT,
	NMT_COUNT_FOR_PEAK, /* it adds to the sites' shares, and reads no page */
	NMT_COUNT_FOR_END, /* no fault is under way, so a page that is missing has gone */
};

struct nmt_touch_check {
	struct nmt_space *space;
	enum nmt_count_purpose purpose;
	u64 position;
	u64 work; /* in the units of struct nmt_page_walk */
	struct nmt_page_judge judge;
};

void nmt_touch_check_init(struct nmt_touch_check *check, struct nmt_space *space,
			  enum nmt_count_purpose purpose);
/* Checks the next few under the mmap lock, without sleeping. Returns false once there are no more. */
bool nmt_touch_check_advance(struct nmt_touch_check *check, struct mm_struct *mm);

/* Checks them all, for a snapshot. The errors are nmt_mmap_walk()'s. */
int nmt_space_check_touches(struct nmt_space *space);

#endif /* NMT_SYNC_TOUCH_CHECK_H */
