// SPDX-License-Identifier: GPL-2.0
/* Widening the ranges that hold a JIT's code. */
#include "jit_ranges.h"

/* Code that comes this close to a range joins it, even while other ranges are unused. */
#define NEARBY (1ULL << 20)

void nmt_jit_ranges_add(struct nmt_jit_ranges *jit, u64 start, u64 end)
{
	u64 least = NMT_ADDRESS_MAX;
	unsigned int i, nearest = 0;

	for (i = 0; i < NMT_JIT_RANGES && jit->ranges[i].end; i++) {
		const u64 low = min(end, jit->ranges[i].end),
			  high = max(start, jit->ranges[i].start);
		const u64 distance = high > low ? high - low : 0;

		if (distance < least) {
			least = distance;
			nearest = i;
		}
	}
	if (i == NMT_JIT_RANGES || least <= NEARBY) {
		i = nearest;
		start = min(start, jit->ranges[i].start);
		end = max(end, jit->ranges[i].end);
	}
	WRITE_ONCE(jit->ranges[i].start, start);
	/* Pairs with nmt_jit_range_is_used(). */
	smp_store_release(&jit->ranges[i].end, end);
}
