// SPDX-License-Identifier: GPL-2.0
/* Going through a snapshot's regions, and adding up the pages of each. */
#include "page_walk.h"
#include "resident.h"
#include "sync/mmap_walk.h"

/* The work in one hold of the mmap lock, in the units of struct nmt_page_walk. */
#define STEP_WORK 4096

struct resident_count {
	const struct nmt_vector *regions;
	u64 position;
	u32 index;
};

static void region_add_pages(struct nmt_region_info *info, const struct nmt_page_walk *walk)
{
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
		struct nmt_page_walk walk = { .address = max(count->position, info->start) };

		if (work++ >= STEP_WORK)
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
			region_add_pages(info, &walk);
			work += walk.work;
		}
		count->position = walk.address;
		count->index += walk.address >= info->end;
	}
	return 0;
}

int nmt_count_resident(struct nmt_space *space, const struct nmt_vector *regions)
{
	struct resident_count count = { .regions = regions };

	return nmt_mmap_walk(space, resident_step, &count);
}
