// SPDX-License-Identifier: GPL-2.0-only
/*
 * From Linux 6.13 a guard page can be a mark in the page tables, and glibc uses that from 2.42. The
 * kernel then merges neighbouring stacks into one mapping, as it does those with no guard at all.
 * Only its size and the places of its threads tell such a mapping from a pool that threads run on.
 */
#include <sys/param.h>

#include "analysis/merged_stacks.h"
#include "arch/arch.h"

#define MIN_STACK (16ULL << 10)
#define MAX_GUARD (64ULL << 10) /* the largest page, and glibc's guard on arm64 */
#define MAX_DEPTH (1ULL << 20) /* how much of its stack the topmost thread may be using */

/* Whether @r is a row of stacks of @size bytes, each with its thread in the upper half. */
static bool is_row_of(const struct region *r, const struct stack_sighting *inside, size_t count,
		      uint64_t size)
{
	if (region_size(r) % size)
		return false;
	for (size_t i = 0; i < count; i++)
		if ((inside[i].address - 1 - r->start) % size < size / 2)
			return false;
	return true;
}

/*
 * A stack is mostly a power of two and a guard of 4, 16 or 64 KiB. This also finds the row when most
 * of its threads have ended. A size divides another by chance unless it is large or many threads
 * confirm it.
 */
static bool has_usual_stacks(const struct region *r, const struct stack_sighting *inside,
			     size_t count)
{
	for (uint64_t size = MIN_STACK; size < region_size(r); size *= 2) {
		if (size < MAX_DEPTH && count * size < region_size(r) / 4)
			continue;
		for (uint64_t guard = ARCH_MIN_PAGE_SIZE; guard <= MIN(MAX_GUARD, size / 2);
		     guard *= 4)
			if (is_row_of(r, inside, count, size + guard))
				return true;
	}
	return false;
}

/* Whether threads run from the top of @r to its bottom, with room for one stack below the last. */
static bool is_spanned_by_threads(const struct region *r, const struct stack_sighting *inside,
				  size_t count)
{
	uint64_t widest = MAX_UNGUARDED_STACK;

	for (size_t i = 1; i < count; i++)
		widest = MAX(widest, inside[i].address - inside[i - 1].address);
	return r->end - inside[count - 1].address <= MAX_DEPTH &&
	       inside[0].address - r->start <= widest + MAX_DEPTH;
}

bool holds_only_stacks(const struct region *r, const struct stack_sighting *inside, size_t count)
{
	return region_size(r) <= MAX_UNGUARDED_STACK || has_usual_stacks(r, inside, count) ||
	       is_spanned_by_threads(r, inside, count);
}
