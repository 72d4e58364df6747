/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Planning a redirect: which words of a process to swap. It is done from the loader's own structures
 * in the process's memory, and never from files. nmtctl runs this code in its sandbox for a running
 * process, and the sampler runs it for its own after an exec. So it calls no library.
 */
#ifndef NMT_SAMPLER_PLAN_H
#define NMT_SAMPLER_PLAN_H

#include "../layout.h"

#define MAX_ALLOCATORS 8

/* Whoever links the plan supplies this. Its result lasts until the next call, and may be NULL. */
struct memory;
const void *memory_at(struct memory *memory, uintptr_t address, size_t size);
#define MAX_READ 256 /* the largest size that it is asked for */

/* What the auxiliary vector says. */
struct program {
	uintptr_t headers;
	size_t nr_headers;
	uintptr_t loader;
};

struct program program_of(const __u64 *vector, size_t nr_words);
bool program_is_dynamic(struct memory *memory, const struct program *program);

/* A binary as the loader has it. The addresses are those in the process. */
struct object {
	uintptr_t base;
	uintptr_t symbols, names, gnu_hash, hash;
	uintptr_t relocations, lazy_relocations;
	size_t nr_relocations, nr_lazy_relocations;
	uintptr_t headers; /* or 0, if they cannot be found for certain */
	size_t nr_headers;
	size_t soname; /* its place among the names, or 0 */
	uintptr_t debug; /* the loader's list, which only the program has */
};

#define PLAN_UNSEEN (1U << 0) /* some calls will pass unseen */
#define PLAN_OWN_MALLOC (1U << 1) /* because the program has its allocator linked in */
#define PLAN_SANITIZER (1U << 2) /* because its allocator looks at who calls it */

struct plan {
	uint32_t flags;
	uint32_t nr_swaps;
	uint32_t nr_pending; /* the words of the process that bypass the sampler now */
	uint32_t pad;
	struct nmt_swap swaps[NMT_MAX_SWAPS];

	/* Private. */
	struct memory *memory;
	uintptr_t sampler;
	bool is_exact;
	uint8_t turns[NMT_MAX_SWAPS];
	uintptr_t functions[NR_ENTRIES]; /* what each entry leads to, or will */
	uintptr_t lowest, highest; /* of those */
	struct object allocators[MAX_ALLOCATORS];
	size_t nr_allocators;
};

/* Fills @plan, which must be all zeros. With 0 for @sampler, only its flags and counts mean anything. */
void plan_redirect(struct plan *plan, struct memory *memory, const struct program *program,
		   uintptr_t sampler, bool is_exact);

#endif
