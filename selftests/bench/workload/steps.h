/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_STEPS_H
#define BENCH_STEPS_H

#include <err.h>
#include <stdint.h>
#include <sys/mman.h>

#include "stacks.h"

/* Advances a fixed sequence, so that every tool sees the same calls. */
static inline unsigned int random_below(uint32_t *state, unsigned int limit)
{
	*state = *state * 1664525 + 1013904223;
	return (*state >> 16) * limit >> 16;
}

static inline __attribute__((always_inline)) char *map(void *at, long length, int prot, int flags)
{
	void *start = mmap(at, length, prot, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

/* The operations that are measured. The driver looks for these names in nmt's reports. */
step_fn replace_mapping, replace_reservation, replace_block, add_mapping;

/* The bytes that all stacks hold, committed or from malloc. */
long held_bytes(void);
/* Gives all of that back, and starts the sequences of sizes again. */
void release_held(void);

#endif
