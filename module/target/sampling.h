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

static __always_inline u64 nmt_sampling_index(const struct vm_area_struct *vma, u64 address)
{
	if (unlikely(vma->vm_file))
		return address >> PAGE_SHIFT;
	return ((address - vma->vm_start) >> PAGE_SHIFT) + vma->vm_pgoff;
}

/* The place of the sample in the window that has @index. */
static __always_inline u64 nmt_sampling_place(const struct nmt_space *space, u64 index)
{
	const u64 hash = ((index >> NMT_WINDOW_BITS) + space->touch_seed) * GOLDEN_RATIO_64;

	return hash_64(hash ^ hash >> 32, NMT_WINDOW_BITS);
}

static __always_inline bool nmt_page_is_sampled(const struct nmt_space *space,
						const struct vm_area_struct *vma, u64 address)
{
	const u64 index = nmt_sampling_index(vma, address);

	return index % NMT_WINDOW_PAGES == nmt_sampling_place(space, index);
}

/* The first sampled page at @address or above, as if @vma had no end. */
static inline u64 nmt_next_sampled_page(const struct nmt_space *space,
					const struct vm_area_struct *vma, u64 address)
{
	const u64 index = nmt_sampling_index(vma, address), offset = index % NMT_WINDOW_PAGES;
	u64 place = nmt_sampling_place(space, index);

	if (place < offset)
		place = NMT_WINDOW_PAGES + nmt_sampling_place(space, index + NMT_WINDOW_PAGES);
	return address + ((place - offset) << PAGE_SHIFT);
}

#endif /* NMT_TARGET_SAMPLING_H */
