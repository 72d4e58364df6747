// SPDX-License-Identifier: GPL-2.0
/* Telling moved text from a JIT's code, and finding its place in its file. */
#include <linux/sizes.h>

#include "moved_text.h"
#include "vma.h"

/* Text may have been moved in this many pieces. */
#define MAX_PIECES 8

static bool vma_is_private_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && !(vma->vm_flags & VM_MAYSHARE) &&
	       nmt_vma_backing(vma) == NMT_KIND_FILE;
}

static bool vma_may_be_moved_text(const struct vm_area_struct *vma)
{
	const u8 kind = nmt_vma_has_name(vma) ? nmt_vma_backing(vma) : NMT_KIND_ANON;

	return vma->vm_flags & VM_EXEC &&
	       (kind == NMT_KIND_ANON || kind == NMT_KIND_HUGETLB || kind == NMT_KIND_SHMEM);
}

static bool vma_is_in_program_text(const struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	return vma->vm_start < mm->end_code && vma->vm_end > mm->start_code;
}

/*
 * Returns the first VMA on one side of @vma that is not moved text, or NULL. A library's segments
 * touch, but a program's may have holes between them.
 */
static struct vm_area_struct *vma_find_neighbour(struct vm_area_struct *vma, bool above)
{
	const bool holes = vma_is_in_program_text(vma);
	unsigned int pieces;

	for (pieces = 0; pieces < MAX_PIECES; pieces++) {
		const unsigned long edge = above ? vma->vm_end : vma->vm_start;
		struct vma_iterator iterator;

		vma_iter_init(&iterator, vma->vm_mm, edge);
		vma = above ? vma_next(&iterator) : vma_prev(&iterator);
		if (!vma || (!holes && edge != (above ? vma->vm_start : vma->vm_end)))
			return NULL;
		if (!vma_may_be_moved_text(vma))
			return vma;
	}
	return NULL;
}

/* Finds the bias of text between two mappings of its file. Returns false if it is not certain. */
static bool text_bias_between(const struct vm_area_struct *vma, const struct vm_area_struct *below,
			      const struct vm_area_struct *above, u64 *bias)
{
	const u64 step = nmt_vma_bias(below) - nmt_vma_bias(above);

	if (below->vm_pgoff >= above->vm_pgoff)
		return false;
	*bias = nmt_vma_bias(below);
	if (!step)
		return true;
	/* lld, and GNU ld for data, put each segment one page further from its place in the file. */
	if (step > SZ_4M)
		return false;
	if (below->vm_flags & VM_EXEC)
		return true;
	*bias = nmt_vma_bias(above) + (above->vm_flags & VM_EXEC ? 0 : step / 2);
	return PAGE_ALIGNED(*bias) && (above->vm_flags & VM_EXEC || vma_is_in_program_text(vma));
}

static struct file *moved_text_file(struct vm_area_struct *vma, u64 *bias)
{
	const struct vm_area_struct *above = vma_find_neighbour(vma, true), *below;
	const u64 first_page = vma->vm_mm->start_code & PAGE_MASK;

	if (!above || !vma_is_private_file(above))
		return NULL;
	below = vma_find_neighbour(vma, false);
	if (below && below->vm_file == above->vm_file)
		return text_bias_between(vma, below, above, bias) ? above->vm_file : NULL;
	/* Where the text is the program's first segment, it starts with the file. */
	*bias = -first_page;
	if (vma_is_in_program_text(vma) && above->vm_pgoff &&
	    (!below || below->vm_end < first_page) && *bias - nmt_vma_bias(above) <= SZ_2M)
		return above->vm_file;
	return NULL;
}

struct file *nmt_vma_code_file(struct vm_area_struct *vma, u64 *bias)
{
	if (!nmt_vma_is_binary(vma))
		return vma_may_be_moved_text(vma) ? moved_text_file(vma, bias) : NULL;
	*bias = nmt_vma_bias(vma);
	return vma->vm_file;
}
