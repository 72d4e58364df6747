// SPDX-License-Identifier: GPL-2.0
/* From sites and frames to what user space is given. */
#include <linux/hash.h>
#include <linux/slab.h>

#include "snapshot_sites.h"
#include "target/binaries.h"
#include "unwind/line.h"

#define NAMED_BITS 12

/* Most stacks share most of their lines, so the strings of the latest ones are remembered. */
struct named_line {
	const struct nmt_line *line;
	u32 function, file;
};

static void site_describe(const struct nmt_ledger *ledger, const struct nmt_site *site,
			  struct nmt_snapshot_site *copy)
{
	const union nmt_stack_head *head = &site->stack->head;
	const struct nmt_count_share count = nmt_site_best_count(ledger, site);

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
		.committed_at_peak = nmt_site_share_for_reader(ledger, site, NMT_COMMITTED),
		.malloc_at_peak = nmt_site_share_for_reader(ledger, site, NMT_MALLOC),
		.resident_at_peak = count.resident,
		.touched_at_peak = count.touches * NMT_TOUCH_BYTES,
		.last_kind = site->last_kind,
	};
}

static u32 line_frame_flags(u64 frame)
{
	const struct nmt_line *line = nmt_frame_line(frame);

	return (line ? line->number << NMT_FRAME_LINE_SHIFT : 0) |
	       (nmt_frame_kind(frame) == NMT_FRAME_IN_PYTHON ? NMT_FRAME_PYTHON : NMT_FRAME_JAVA);
}

static int site_add_frames(struct nmt_snapshot_site *site, struct nmt_vector *frames, u32 *degraded)
{
	const struct nmt_stack *stack = site->stack;
	struct nmt_frame *to = nmt_vector_grow(frames, stack->head.depth);
	unsigned int i;

	if (!to)
		return -ENOMEM;
	site->info.first_frame = frames->count - stack->head.depth;
	site->lines = 0;
	for (i = 0; i < stack->head.depth; i++) {
		const u64 frame = stack->frames[i];
		const struct nmt_binary *binary = nmt_frame_binary(frame);

		if (!nmt_frame_is_native(frame)) {
			to[i] = (struct nmt_frame){ .flags = line_frame_flags(frame) };
			site->lines++;
			continue;
		}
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

u32 nmt_snapshot_count_line_names(const struct nmt_vector *sites)
{
	u64 count = 0;
	u32 i;

	for (i = 0; i < sites->count; i++)
		count += ((const struct nmt_snapshot_site *)nmt_vector_at(sites, i))->lines;
	return min_t(u64, 2 * count, S32_MAX);
}

static void site_name_lines(const struct nmt_stack *stack, struct nmt_frame *to,
			    struct named_line *known, struct nmt_strings *strings)
{
	unsigned int i;

	for (i = 0; i < stack->head.depth; i++) {
		const struct nmt_line *line = nmt_frame_line(stack->frames[i]);
		struct named_line *named = &known[hash_ptr(line, NAMED_BITS)];

		if (!line)
			continue;
		if (named->line != line) {
			named->line = line;
			named->function = nmt_strings_add_text(strings, line->text, line->file_at);
			named->file = nmt_strings_add_text(strings, nmt_line_file(line),
							   line->size - line->file_at);
		}
		to[i].function = named->function;
		to[i].file = named->file;
	}
}

void nmt_snapshot_name_lines(const struct nmt_vector *sites, const struct nmt_vector *frames,
			     struct nmt_strings *strings)
{
	struct named_line *known =
		kvcalloc(BIT(NAMED_BITS), sizeof(*known), GFP_KERNEL | __GFP_NOWARN);
	u32 i;

	strings->failed |= !known;
	for (i = 0; i < sites->count && !strings->failed; i++) {
		const struct nmt_snapshot_site *site = nmt_vector_at(sites, i);

		if (site->lines)
			site_name_lines(site->stack, nmt_vector_at(frames, site->info.first_frame),
					known, strings);
		cond_resched();
	}
	kvfree(known);
}

void nmt_snapshot_put_sites(struct nmt_vector *sites)
{
	while (sites->count) {
		const struct nmt_snapshot_site *site = nmt_vector_at(sites, --sites->count);

		nmt_stack_put(site->stack);
		cond_resched();
	}
}
