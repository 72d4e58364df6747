// SPDX-License-Identifier: GPL-2.0
/* From sites and frames to what user space is given. */
#include "snapshot_sites.h"
#include "target/binaries.h"

static void site_describe(const struct nmt_ledger *ledger, const struct nmt_site *site,
			  struct nmt_snapshot_site *copy)
{
	const union nmt_stack_head *head = &site->stack->head;

	copy->stack = nmt_stack_get(site->stack);
	copy->info = (struct nmt_site_info){
		.id = site->id,
		.kind = head->kind,
		.end = head->end,
		.flags = head->flags,
		.frames = head->depth,
		.tag = head->tag,
		.malloc = nmt_site_figure_for_reader(ledger, site, NMT_MALLOC),
		.blocks = nmt_site_figure_for_reader(ledger, site, NMT_BLOCK_COUNT),
		.peak_reserved = site->figures[NMT_RESERVED].peak,
		.peak_committed = site->figures[NMT_COMMITTED].peak,
		.peak_malloc = site->figures[NMT_MALLOC].peak,
	};
}

static int site_add_frames(struct nmt_snapshot_site *site, struct nmt_vector *frames, u32 *degraded)
{
	const struct nmt_stack *stack = site->stack;
	struct nmt_frame *to = nmt_vector_grow(frames, stack->head.depth);
	unsigned int i;

	if (!to)
		return -ENOMEM;
	site->info.first_frame = frames->count - stack->head.depth;
	for (i = 0; i < stack->head.depth; i++) {
		const u64 frame = stack->frames[i];
		const struct nmt_binary *binary = nmt_frame_binary(frame);

		to[i].offset = nmt_frame_offset(frame);
		to[i].object = binary ? binary->id : 0;
		to[i].flags = frame & NMT_FRAME_INTERRUPTED ? NMT_FRAME_EXACT : 0;
		if (binary && nmt_binary_was_refused(binary))
			*degraded |= NMT_DEGRADED_TABLES;
	}
	return 0;
}

int nmt_snapshot_copy_sites(struct nmt_moment *moment, struct nmt_vector *sites,
			    struct nmt_vector *frames)
{
	struct nmt_ledger *ledger = &moment->space->ledger;
	struct nmt_site_cursor cursor = {};
	struct nmt_site *site;
	int error = 0;

	do {
		struct nmt_snapshot_site *copy = nmt_vector_grow(sites, 1);

		if (!copy)
			return -ENOMEM;
		copy->stack = NULL;
		nmt_ledger_lock(ledger);
		site = nmt_sites_next(ledger, &cursor);
		if (site && site->id <= moment->last_site_id)
			site_describe(ledger, site, copy);
		nmt_ledger_unlock(ledger);
		if (copy->stack)
			error = site_add_frames(copy, frames, &moment->process.degraded);
		else
			sites->count--;
		cond_resched();
	} while (site && !error);
	return error;
}

void nmt_snapshot_put_sites(struct nmt_vector *sites)
{
	while (sites->count) {
		const struct nmt_snapshot_site *site = nmt_vector_at(sites, --sites->count);

		nmt_stack_put(site->stack);
		cond_resched();
	}
}
