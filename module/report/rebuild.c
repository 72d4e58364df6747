// SPDX-License-Identifier: GPL-2.0
/* Each VMA is cut where the known regions begin and end. A piece keeps the region that it matches. */
#include <linux/slab.h>

#include "describe.h"
#include "rebuild.h"
#include "sync/mmap_walk.h"
#include "target/vma.h"

struct rebuild {
	const struct nmt_vector *known;
	u32 next_known;
	struct nmt_vector pieces;
	u64 position;
	u64 reserved, committed;
};

/* Returns the first known region that ends above @address, or NULL. */
static const struct nmt_snapshot_region *rebuild_find_known(struct rebuild *rebuild, u64 address)
{
	for (; rebuild->next_known < rebuild->known->count; rebuild->next_known++) {
		const struct nmt_snapshot_region *region =
			nmt_snapshot_region_at(rebuild->known, rebuild->next_known);

		if (region->info.end > address)
			return region;
	}
	return NULL;
}

static bool region_is_part_of(const struct nmt_snapshot_region *region,
			      const struct vm_area_struct *vma, const struct nmt_record *described)
{
	const struct nmt_region_info *info = &region->info;

	return info->prot == described->prot &&
	       nmt_vma_backs(vma, described, info->kind, info->offset - info->start, region->path);
}

/* Adds the first piece of @vma from the position on. Returns false without memory. */
static bool rebuild_add_piece(struct rebuild *rebuild, const struct vm_area_struct *vma)
{
	struct nmt_snapshot_region *piece = nmt_vector_grow(&rebuild->pieces, 1);
	const u64 start = max_t(u64, rebuild->position, vma->vm_start);
	const struct nmt_snapshot_region *known = rebuild_find_known(rebuild, start);
	struct nmt_record described = {};
	u64 end = vma->vm_end;

	if (!piece)
		return false;
	nmt_vma_describe_found(vma, &described);
	if (known)
		end = min(end, known->info.start > start ? known->info.start : known->info.end);
	if (known && known->info.start <= start && region_is_part_of(known, vma, &described)) {
		*piece = *known;
		nmt_name_get(piece->path);
	} else {
		*piece = (struct nmt_snapshot_region){
			.info.reservation = NMT_RESERVATION_IMPORTED | start,
			.info.time = nmt_now(),
			.info.reserve_site = NMT_SITE_UNKNOWN,
			.info.commit_site = described.prot & NMT_PROT_ACCESS ? NMT_SITE_UNKNOWN : 0,
			.info.prot = described.prot,
			.info.kind = described.kind,
		};
	}
	piece->info.start = start;
	piece->info.end = end;
	piece->info.offset = nmt_offset_at(start, described.kind, described.bias);
	rebuild->position = end;
	rebuild->reserved += end - start;
	rebuild->committed += piece->info.commit_site ? end - start : 0;
	return true;
}

static int rebuild_step(struct mm_struct *mm, void *context)
{
	struct rebuild *rebuild = context;
	unsigned int i;

	for (i = 0; i < NMT_STEP_VMAS; i++) {
		const struct vm_area_struct *vma = find_vma(mm, rebuild->position);

		if (!vma)
			return 0;
		if (!rebuild_add_piece(rebuild, vma))
			return -ENOMEM;
	}
	return NMT_STEP_MORE;
}

int nmt_snapshot_rebuild_regions(struct nmt_moment *moment)
{
	struct rebuild rebuild = {
		.known = moment->regions,
		.pieces = { .size = moment->regions->size, .stride = moment->regions->stride },
	};
	const int error = nmt_mmap_walk(moment->space, rebuild_step, &rebuild);

	if (!error) {
		swap(*moment->regions, rebuild.pieces);
		nmt_describe_kernel_totals(&moment->process, rebuild.reserved, rebuild.committed);
	}
	nmt_snapshot_put_regions(&rebuild.pieces);
	kvfree(rebuild.pieces.data);
	return error;
}
