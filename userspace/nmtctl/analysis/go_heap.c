// SPDX-License-Identifier: GPL-2.0-only
/*
 * A 64-bit Go program reserves its heap in aligned arenas, one after the other, far below the
 * addresses that the kernel chooses. Since Go 1.26 the first one is at a random address.
 */
#include "analysis/go_heap.h"
#include "analysis/stack_rules.h"
#include "arch/arch.h"

#define MIB (1ULL << 20)
#define ARENA (64 * MIB)
#define LOWEST_ARENA (1ULL << 32)
#define HIGHEST_ARENA (1ULL << (ARCH_USER_ADDRESS_BITS - 1))

/* Bounds on the parts of the page allocator's index. They allow for neighbours that have merged. */
#define MIN_UNUSED_INDEX (120 * MIB)
#define MAX_UNUSED_INDEX (1024 * MIB)
#define MAX_USED_INDEX (4 * MIB)

static bool is_plain_memory(const struct region *r)
{
	return r->backing == BACKING_ANON && !r->shared && !(r->prot & REGION_EXEC);
}

/* The end of the plain memory that carries on from @first. With @alike, its protection stays too. */
static size_t run_end(const struct profile *p, size_t first, bool alike)
{
	const struct region *regions = p->regions;
	size_t end = first + 1;

	while (end < p->nr_regions && is_plain_memory(&regions[end]) &&
	       regions[end].start == regions[end - 1].end &&
	       (!alike || regions[end].prot == regions[first].prot))
		end++;
	return end;
}

static bool is_unused_index(const struct region *r, uint64_t least)
{
	return is_plain_memory(r) && !r->prot && region_size(r) >= least &&
	       region_size(r) <= MAX_UNUSED_INDEX;
}

/*
 * Every Go runtime reserves 512 MiB for an index of all pages, and commits only the little within it
 * that stands for the heap.
 */
static bool has_page_index(const struct profile *p)
{
	for (size_t i = 1; i < p->nr_regions; i++) {
		const struct region *used = &p->regions[i], *after;

		if (!is_unused_index(used - 1, ARCH_GO_INDEX_BELOW_HEAP) ||
		    used[-1].end != used->start || !used->prot)
			continue;
		after = &p->regions[run_end(p, i, true)];
		if (after < p->regions + p->nr_regions &&
		    is_unused_index(after, MIN_UNUSED_INDEX) &&
		    after->start - used->start <= MAX_USED_INDEX)
			return true;
	}
	return false;
}

void label_go_heap(struct profile *p)
{
	bool is_go = false;

	for (size_t first = 0, end; first < p->nr_regions; first = end) {
		const uint64_t start = p->regions[first].start;

		if (start >= HIGHEST_ARENA)
			return;
		end = run_end(p, first, false);
		if (!is_plain_memory(&p->regions[first]) || start < LOWEST_ARENA || start % ARENA ||
		    p->regions[end - 1].end % ARENA)
			continue;
		is_go = is_go || has_page_index(p);
		if (!is_go)
			return;
		for (size_t i = first; i < end; i++)
			p->regions[i].category = p->regions[i].category ?: CATEGORY_GO_HEAP;
	}
}
