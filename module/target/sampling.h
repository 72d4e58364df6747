/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which pages are sampled: one at a random place in each *window* of NMT_TOUCH_BYTES. So a range that
 * is filled is measured almost exactly, and no stride can keep missing or hitting the samples.
 *
 * Windows are laid over a page's index, which mremap keeps, and not over its address. In a file's
 * mapping they follow the address, since every mapping of the file has the same indexes.
 */
#ifndef NMT_TARGET_SAMPLING_H
#define NMT_TARGET_SAMPLING_H

#include "space.h"

#define NMT_WINDOW_BITS (NMT_TOUCH_SHIFT - PAGE_SHIFT)
#define NMT_WINDOW_PAGES BIT(NMT_WINDOW_BITS)

extern u64 nmt_touch_seed; /* odd, and chosen at the load */

static __always_inline u64 nmt_sampling_index(const struct vm_area_struct *vma, u64 address)
{
	if (unlikely(vma->vm_file))
		return address >> PAGE_SHIFT;
	return ((address - vma->vm_start) >> PAGE_SHIFT) + vma->vm_pgoff;
}

/*
 * The place of the sample in the window that has @index. Squares repeat at no stride. It needs no
 * space, so that most faults end before one is looked for.
 */
static __always_inline u64 nmt_sampling_place(const struct vm_area_struct *vma, u64 index)
{
	const u64 root = ((index >> NMT_WINDOW_BITS) + (uintptr_t)vma->vm_mm) * nmt_touch_seed;

	return root * root >> (64 - NMT_WINDOW_BITS);
}

static __always_inline bool nmt_page_is_sampled(const struct vm_area_struct *vma, u64 address)
{
	const u64 index = nmt_sampling_index(vma, address);

	return !((index ^ nmt_sampling_place(vma, index)) % NMT_WINDOW_PAGES);
}

/* The first sampled page at @address or above, as if @vma had no end. */
static inline u64 nmt_next_sampled_page(const struct vm_area_struct *vma, u64 address)
{
	const u64 index = nmt_sampling_index(vma, address), offset = index % NMT_WINDOW_PAGES;
	u64 place = nmt_sampling_place(vma, index);

	if (place < offset)
		place = NMT_WINDOW_PAGES + nmt_sampling_place(vma, index + NMT_WINDOW_PAGES);
	return address + ((place - offset) << PAGE_SHIFT);
}

#endif /* NMT_TARGET_SAMPLING_H */
