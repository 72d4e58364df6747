// SPDX-License-Identifier: GPL-2.0-only
/* Findings on how the heap is used. */
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/heaps.h"
#include "util/alloc.h"

static uint64_t heap_resident(const struct profile *p)
{
	const struct category *heap = profile_find_category(p, CATEGORY_HEAP);

	return heap ? heap->usage.resident : UNKNOWN;
}

static bool lacks_older_blocks(const struct profile *p)
{
	return profile_is_degraded_by(p, DEGRADED_OLDER_BLOCKS);
}

static bool has_every_new_block(const struct profile *p)
{
	return !profile_is_degraded(p) && !known_or_zero(p->health.lost_events);
}

/* A leak of tiny blocks is mostly headers and padding, and must not pass for free memory. */
static bool is_mostly_free(uint64_t resident, uint64_t live, uint64_t blocks)
{
	uint64_t used = live + known_or_zero(blocks) * BLOCK_OVERHEAD;
	uint64_t held = excess(resident, used);

	return held >= NOTABLE_HEAP && held / 2 > used;
}

static void call_it_fragmentation(struct finding *finding, const char *subject)
{
	finding->code = FINDING_FRAGMENTATION;
	finding->sequel = new_string(
		"%s is fragmentation, not a leak: the program freed that memory, and the allocator has not given it back.",
		subject);
}

static const char *estimate_prefix(const struct profile *p)
{
	return p->process.malloc_mode == MALLOC_SAMPLED ? "an estimated " : "";
}

static void find_heap_slack(const struct finder *f)
{
	const struct profile *p = f->p;
	bool attached = p->process.malloc_source == SOURCE_ATTACH || lacks_older_blocks(p);
	uint64_t resident = heap_resident(p), live = p->total.malloc, held = excess(resident, live);
	struct finding *finding;

	if (resident == UNKNOWN)
		return;
	if (!held) {
		finding_add(
			f, FINDING_HEAP_USE,
			"Heap has %s resident and %s%s in live blocks, which are not all resident.",
			finder_bytes(f, resident).s, estimate_prefix(p), finder_bytes(f, live).s);
		return;
	}
	finding = finding_add(
		f, FINDING_HEAP_USE,
		"Heap has %s resident and %s%s in live blocks. The allocator holds the other %s%s.",
		finder_bytes(f, resident).s, estimate_prefix(p), finder_bytes(f, live).s,
		finder_bytes(f, held).s,
		attached ? ", or blocks from before tracking began do" : "");
	if (!attached && has_every_new_block(p) &&
	    is_mostly_free(resident, live, p->total.malloc_blocks))
		call_it_fragmentation(finding, "This");
}

/* Growth needs no knowledge of older blocks, so this also works after an attach. */
static bool find_growing_slack(const struct finder *f)
{
	const struct diff *d = f->d;
	int64_t grown = change_between(heap_resident(d->before), heap_resident(d->after));
	int64_t live = d->total.of[FIG_MALLOC];
	struct finding *finding;

	if (grown <= 0 || d->relation != RELATION_SAME ||
	    d->before->process.malloc_mode == MALLOC_OFF || live == UNKNOWN_CHANGE ||
	    !has_every_new_block(d->after) ||
	    !is_mostly_free(grown, MAX(live, 0), MAX(d->total.of[FIG_MALLOC_BLOCKS], 0)))
		return false;
	finding = finding_add(
		f, FINDING_HEAP_USE,
		"Heap resident changed by %s and live blocks by %s%s. The allocator holds the difference.",
		change_text(grown, f->scale).s, estimate_prefix(d->after),
		change_text(live, f->scale).s);
	call_it_fragmentation(finding, "The growth");
	return true;
}

void find_heap_trouble(const struct finder *f)
{
	const struct profile *p = f->p;

	if (p->process.malloc_mode == MALLOC_OFF)
		return;
	if (p->total.malloc != UNKNOWN && (!f->d || !find_growing_slack(f)))
		find_heap_slack(f);
	if (p->process.malloc_mode == MALLOC_SAMPLED)
		finding_add(
			f, FINDING_MALLOC_SAMPLED,
			"Malloc figures are estimates from a sample; --malloc=exact counts every block.");
	if (lacks_older_blocks(p))
		finding_add(f, FINDING_OLDER_BLOCKS,
			    "Malloc figures leave out the blocks from before the attach or fork.");
}
