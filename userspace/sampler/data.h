/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * All of the sampler's variables. The image has no relocations and no thread-local storage, and
 * calls no library, so that it suits any process. It takes no lock, which keeps fork and signals safe.
 */
#ifndef NMT_SAMPLER_DATA_H
#define NMT_SAMPLER_DATA_H

#include "layout.h"
#include "plan/plan.h"

#define SAMPLES_LAYERS 32

/* What sampler_prepare() notes for after the loader has run. */
struct start {
	uintptr_t resume; /* where the process goes on */
	uintptr_t *entry_slot; /* the value of AT_ENTRY, while it is the sampler's */
};

/* What python_objects.c knows of the way that sampled objects take. */
struct detour {
	uintptr_t proven_for; /* the free of the pymalloc with which it has been tried */
	uintptr_t header; /* the bytes of malloc's block that lie before the object */
};

struct data {
	union {
		struct nmt_sampler_page page;
		char first_page[ENTRIES_AT - NMT_SAMPLER_DATA];
	};
	union {
		struct entry entries[NR_ENTRIES];
		char entry_pages[NMT_SAMPLER_TALLY - ENTRIES_AT];
	};
	/*
	 * A block of this size or more is looked at closely. It is 0 until the first, and in exact mode.
	 * Threads may share a counter, and a race between them only moves the next sample a little.
	 */
	union {
		struct {
			size_t countdowns[PYTHON_COUNTER + 1];
			uint64_t malloc_samples; /* how many there have been */
		};
		char countdown_pages[TAKEN_AT - COUNTDOWNS_AT];
	};
	/* The sampled blocks: for each hash value, a bit for each layer whose slot is taken. */
	uint32_t taken[1 << SAMPLES_HASH_BITS];
	uint32_t layers[SAMPLES_LAYERS][1 << SAMPLES_HASH_BITS];
	size_t rests[PYTHON_COUNTER +
		     1]; /* of the window, after the byte that the countdown leads to */
	uint64_t draws; /* how many random numbers there have been */
	struct detour detour;
	struct start start;
	struct plan plan;
};

_Static_assert(offsetof(struct data, layers) == NMT_SAMPLER_TALLY_END - NMT_SAMPLER_DATA,
	       "the module clears the counters and the bits, and nothing else");
_Static_assert(offsetof(struct data, countdowns) == COUNTDOWNS_AT - NMT_SAMPLER_DATA &&
		       offsetof(struct data, taken) == TAKEN_AT - NMT_SAMPLER_DATA,
	       "the thunks know these places");
_Static_assert(sizeof(struct data) <= NMT_SAMPLER_SIZE - NMT_SAMPLER_DATA, "the data fits");

extern struct data data __attribute__((visibility("hidden")));

#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)

#endif
