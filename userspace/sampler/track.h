/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decides which blocks to record, and tells the module.
 *
 * An allocator's functions may call one another through the sampler. No state says so. Each call
 * samples its block for itself, and the outermost, which returns last, overrules the others.
 */
#ifndef NMT_SAMPLER_TRACK_H
#define NMT_SAMPLER_TRACK_H

#include "arch/arch.h"
#include "samples.h"

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/* Threads have different stacks, and so mostly different counters. Unlike a thread pointer, it is always there. */
static inline struct counter *this_counter(void)
{
	return &data.counters[(uint32_t)(arch_stack_pointer() >> 16) * 0x1e3779b1U >>
			      (32 - COUNTER_BITS)];
}

static inline uint32_t track_is_exact(void)
{
	return (uint32_t)data.page.mode;
}

/* If not, the module has no record of the block. */
static inline bool track_may_know(uintptr_t block)
{
	return unlikely(samples_may_hold(block) | track_is_exact());
}

/* Counts @size bytes, unless they need a closer look. */
static inline bool track_skips(struct counter *counter, size_t size)
{
	const size_t countdown = LOAD(counter->countdown);

	if (unlikely(size >= countdown))
		return false;
	STORE(counter->countdown, countdown - size);
	return true;
}

/* After allocating @block, which may be 0. With @fresh, the call cannot have had an inner one. */
void track_closely(struct counter *counter, uintptr_t block, size_t size, bool fresh);

/* Before giving up a block that track_may_know(). */
void track_free(uintptr_t block);

/* Before resizing such a block. If it returns true, finish with track_resized(). */
bool track_resize_begin(uintptr_t old);
void track_resized(uintptr_t old, uintptr_t block, size_t size);

/* Marks the report as incomplete. */
static inline void track_missed(void)
{
	if (!LOAD(data.page.missed))
		STORE(data.page.missed, 1);
}

#endif
