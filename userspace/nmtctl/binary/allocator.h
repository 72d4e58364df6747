/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a malloc implementation's entry points among a binary's symbols. */
#ifndef NMTCTL_ALLOCATOR_H
#define NMTCTL_ALLOCATOR_H

#include "binary/binary.h"

#define MAX_ENTRY_POINTS 128

#define ALLOCATOR_INCOMPLETE (1U << 0) /* it has more entry points than are listed */
#define ALLOCATOR_OWN_NEW (1U << 1) /* it has an operator new that does not call malloc */
#define ALLOCATOR_NEEDS_NEW (1U << 2) /* it calls another binary's operator new */
#define ALLOCATOR_SPARE (1U << 3) /* it is Python's copy of mimalloc, which is not normally used */

struct allocator {
	struct nmt_probe probes[MAX_ENTRY_POINTS]; /* one for each function, whatever its aliases */
	uint32_t count; /* 0 unless the binary has both a malloc and a free */
	uint32_t flags;
};

/* Search @binary in the sandbox. If its parser fails, nothing is found and its symbols are lost. */
void allocator_find(struct allocator *allocator, struct binary *binary);

/* The search itself, for the sandbox. It leaves the probes' objects 0. */
void allocator_search(struct allocator *allocator, Elf *elf);

#endif
