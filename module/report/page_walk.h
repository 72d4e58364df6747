/* SPDX-License-Identifier: GPL-2.0 */
/* Reading another process's page tables, and counting as /proc/PID/smaps does. */
#ifndef NMT_REPORT_PAGE_WALK_H
#define NMT_REPORT_PAGE_WALK_H

#include <linux/mm_types.h>

struct nmt_page_walk {
	u64 address; /* how far it has come */
	u64 resident, swapped, huge, lazy_free; /* bytes, as in struct nmt_region_info */
	unsigned int work; /* one for each step, and one for each 16 entries read */
};

/*
 * Goes on towards @end within @vma, but stops after one page table or one empty entry of a higher
 * level. The caller holds the mmap lock. The errors are those of nmt_down_read_timeout().
 */
int nmt_page_walk(struct nmt_page_walk *walk, struct vm_area_struct *vma, u64 end);

#endif /* NMT_REPORT_PAGE_WALK_H */
