// SPDX-License-Identifier: GPL-2.0
/* Going through a snapshot's regions, and adding up the pages of each. */
#include "resident.h"
#include "sync/mmap_walk.h"
#include "sync/page_walk.h"

struct resident_count {
	const struct nmt_vector *regions;
	u64 position;
	u64 pss; /* shifted by NMT_PSS_SHIFT */
	u32 index;
};

static void region_add_pages(struct resident_count *count, struct nmt_region_info *info,
			     const struct nmt_page_walk *walk)
{
	const u64 private_bytes = walk->resident - walk->shared;

	count->pss += (private_bytes << NMT_PSS_SHIFT) + walk->shared_pss;
	info->private_bytes += private_bytes;
	info->resident += walk->resident;
	info->swapped += walk->swapped;
	info->huge += walk->huge;
	info->lazy_free += walk->lazy_free;
}

static int resident_step(struct mm_struct *mm, void *context)
{
	struct resident_count *count = context;
	struct vm_area_struct *vma = NULL;
	struct vma_iterator iterator;
	unsigned int work = 0;

	vma_iter_init(&iterator, mm, count->position);
	while (count->index < count->regions->count) {
		struct nmt_region_info *info =
			&nmt_snapshot_region_at(count->regions, count->index)->info;
		struct nmt_page_walk walk = { .address = max(count->position, info->start),
					      .counts_sharing = true };

		if (work++ >= NMT_STEP_WORK)
			return NMT_STEP_MORE;
		if (!vma || vma->vm_end <= walk.address) {
			vma = vma_next(&iterator);
			if (!vma)
				break;
			if (vma->vm_end <= walk.address) { /* it is newer than the snapshot */
				count->position = vma->vm_end;
				continue;
			}
		}
		walk.address = max_t(u64, walk.address, vma->vm_start);
		if (walk.address < info->end) {
			const int error =
				nmt_page_walk(&walk, vma, min_t(u64, info->end, vma->vm_end));

			if (error)
				return error;
			region_add_pages(count, info, &walk);
			work += walk.work;
		}
		count->position = walk.address;
		count->index += walk.address >= info->end;
	}
	return 0;
}

int nmt_count_resident(struct nmt_space *space, const struct nmt_vector *regions, u64 *pss)
{
	struct resident_count count = { .regions = regions };
	const int error = nmt_mmap_walk(space, resident_step, &count);

	if (!error)
		*pss = count.pss >> NMT_PSS_SHIFT;
	return error;
}
