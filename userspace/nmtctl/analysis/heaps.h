/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling a heap's extension from a mapping that its caller holds. */
#ifndef NMTCTL_HEAPS_H
#define NMTCTL_HEAPS_H

#include "profile/profile.h"

/* The C library's allocator puts at most this much beside each block. */
#define BLOCK_OVERHEAD 32

/* glibc keeps 40 MiB of ended threads' stacks for reuse. This adds room for their guards. */
#define GLIBC_STACK_CACHE (41ULL << 20)

/* Sets @loaded_malloc, and each site's @extends and @maps_blocks. The sites need their categories. */
void mark_heap_sites(struct profile *p);

/* Whether the anonymous memory that a site has mapped is for Python's small objects. */
bool maps_python_arena(const struct site *site);

/* Whether the process has loaded an allocator other than glibc's. */
static inline bool has_other_allocator(const struct profile *p)
{
	return p->loaded_malloc != LOADED_GLIBC;
}

/* The heap that @r is part of, for a region with no stack. @other_allocator is from the above. */
enum heap heap_of_region(const struct region *r, bool other_allocator);

#endif
