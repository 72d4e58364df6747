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

/*
 * Threads have different stacks, and so mostly different counters. Unlike a thread pointer, the stack
 * pointer is always there. In a handler this is the counter that its thunk has looked at.
 */
#define this_counter() ((uint32_t)arch_entry_stack_pointer() >> COUNTER_SHIFT)

static inline uint32_t track_is_exact(void)
{
	return (uint32_t)data.page.mode;
}

/* If not, the module has no record of the block. */
static inline bool track_may_know(uintptr_t block)
{
	return unlikely(samples_may_hold(block));
}

/* Counts @size bytes, unless they need a closer look. */
static inline bool track_skips(uint32_t counter, size_t size)
{
	const size_t countdown = LOAD(data.countdowns[counter]);

	if (unlikely(size >= countdown))
		return false;
	STORE(data.countdowns[counter], countdown - size);
	return true;
}

/* Counts @size bytes. Returns the bytes that their block stands for, which is 0 if it is no sample. */
size_t track_weigh(uint32_t counter, size_t size);

/* After allocating @block, which may be 0. With @fresh, the call cannot have had an inner one. */
void track_closely(uintptr_t block, size_t size, size_t weight, bool fresh);

/* Before giving up a block that track_may_know(). */
void track_free(uintptr_t block);

/* Before resizing such a block. If it returns true, finish with track_resized(). */
bool track_resize_begin(uintptr_t old);
void track_resized(uintptr_t old, uintptr_t block, size_t size, size_t weight);

/* Marks the report as incomplete. */
static inline void track_missed(void)
{
	if (!LOAD(data.page.missed))
		STORE(data.page.missed, 1);
}

#endif
