/* SPDX-License-Identifier: GPL-2.0 */
/* Recording who brings sampled pages in. Each runs in a hook, in any task, for the space of @vma. */
#ifndef NMT_SOURCE_TOUCHES_H
#define NMT_SOURCE_TOUCHES_H

#include "target/space.h"

/* Cleared before their hooks are removed, since ftrace does not wait for one that is blocked. */
extern bool nmt_touches_hooked;

/* @folio is about to be mapped at @address. The caller holds a page table's lock. */
void nmt_touch_new_page(struct nmt_space *space, struct folio *folio, struct vm_area_struct *vma,
			u64 address);
/* The pages of the table at @pmd are about to be collapsed into a huge one. */
void nmt_touch_collapse(struct nmt_space *space, struct vm_area_struct *vma, u64 address,
			pmd_t *pmd);
/* The calling task's mremap has moved pages to this range, and still holds the mmap lock. */
void nmt_touch_follow_move(struct nmt_space *space, u64 start, u64 end);

#endif /* NMT_SOURCE_TOUCHES_H */
