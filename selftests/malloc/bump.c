// SPDX-License-Identifier: GPL-2.0-only
/* An allocator for one thread, as a library or inside the executable. It never reuses memory. */
#include "blocks.h"

static char heap[16 << 20] __attribute__((aligned(16)));
static size_t used;

__attribute__((noipa)) void *malloc(size_t size)
{
	char *block = heap + used;

	if (size > sizeof(heap) / 2 || used > sizeof(heap) / 4)
		return NULL;
	used += (size + 16) & ~15UL;
	return block;
}

void free(void *block)
{
}

void free_sized(void *block, size_t size);

void free_sized(void *block, size_t size)
{
	used += !block;
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
	void *block = malloc(size);

	return block && old ? memmove(block, old, size) : block;
}
