/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Roughly where an address space has had code that is in no binary. A JIT changes its mappings too
 * often for the code map to follow, so this is a few ranges that only ever widen. It may be read
 * while it changes.
 */
#ifndef NMT_UNWIND_JIT_RANGES_H
#define NMT_UNWIND_JIT_RANGES_H

#include "compat/env.h"

#define NMT_JIT_RANGES 8

struct nmt_jit_ranges {
	struct {
		u64 start, end; /* both 0 until it is used */
	} ranges[NMT_JIT_RANGES];
};

static inline bool nmt_jit_range_is_used(const struct nmt_jit_ranges *jit, unsigned int index)
{
	/* Pairs with nmt_jit_ranges_add(), so that a new range does not seem to start at 0. */
	return index < NMT_JIT_RANGES && smp_load_acquire(&jit->ranges[index].end);
}

static inline bool nmt_jit_ranges_cover(const struct nmt_jit_ranges *jit, u64 start, u64 end)
{
	unsigned int i;

	for (i = 0; nmt_jit_range_is_used(jit, i); i++)
		if (READ_ONCE(jit->ranges[i].start) <= start &&
		    end <= READ_ONCE(jit->ranges[i].end))
			return true;
	return false;
}

/* The caller keeps other writers out. */
void nmt_jit_ranges_add(struct nmt_jit_ranges *jit, u64 start, u64 end);

#endif /* NMT_UNWIND_JIT_RANGES_H */
