/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions that the program would have called without the interposer. */
#ifndef NMT_PRELOAD_NEXT_H
#define NMT_PRELOAD_NEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

struct allocator {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
};

extern struct allocator next;
extern bool next_is_known;

bool next_find(void);

/* False only for the calls that dlsym() makes during the search. It copes with their failure. */
static inline bool next_ready(void)
{
	return next_is_known || next_find();
}

/* Whether two addresses lie in one loaded binary. */
bool same_object(const void *a, const void *b);

/* new.c's part of the search. */
void find_operators(void);

#pragma GCC visibility pop

#endif
