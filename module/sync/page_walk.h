/* SPDX-License-Identifier: GPL-2.0 */
/* Reading another process's page tables, and counting as /proc/PID/smaps does. */
#ifndef NMT_SYNC_PAGE_WALK_H
#define NMT_SYNC_PAGE_WALK_H

#include <linux/mm_types.h>

#define NMT_PSS_SHIFT 12
/* The work in one hold of the mmap lock. */
#define NMT_STEP_WORK 4096

struct nmt_page_walk {
	u64 address; /* how far it has come */
	u64 resident, swapped, huge, lazy_free; /* bytes, as in struct nmt_region_info */
	unsigned long pfn; /* of a present page within the range, or 0 */
	bool counts_sharing; /* set by the caller, for these two */
	u64 shared; /* the part of @resident that is mapped elsewhere too */
	u64 shared_pss; /* this mapping's share of that, shifted by NMT_PSS_SHIFT */
	unsigned int work; /* one for each step, and one for each 16 entries read */
};

/*
 * Goes on towards @end within @vma, but stops after one page table or one empty entry of a higher
 * level. The caller holds the mmap lock. The errors are those of nmt_down_read_timeout(), and it
 * neither sleeps nor fails unless @vma is hugetlb.
 */
int nmt_page_walk(struct nmt_page_walk *walk, struct vm_area_struct *vma, u64 end);

#endif /* NMT_SYNC_PAGE_WALK_H */
