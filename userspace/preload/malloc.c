// SPDX-License-Identifier: LGPL-2.1-or-later
/* The C library's allocation functions. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "next.h"
#include "track.h"

#define ALLOCATE(size, call)                                               \
	({                                                                 \
		size_t mark = track_begin();                               \
                                                                           \
		track_allocated(mark, next_ready() ? (call) : NULL, size); \
	})

/*
 * The slow path of malloc. It is a function of its own so that the fast path saves no registers,
 * and is flattened since the module unwinds each frame between the system call and the program.
 * malloc jumps here and so leaves no frame; nmtctl shows this one as malloc.
 */
static __attribute__((noinline, flatten)) void *malloc_closely(size_t size)
{
	return ALLOCATE(size, next.malloc(size));
}

/* No thread has a countdown before the next allocator is known. */
EXPORT void *malloc(size_t size)
{
	return track_skips(size) ? next.malloc(size) : malloc_closely(size);
}

static __attribute__((noinline, flatten)) void free_closely(void *block)
{
	if (!next_ready())
		return;
	track_free_begin(block);
	next.free(block);
	track_free_end();
}

/* Every free gets a closer look until the next allocator is known. */
EXPORT void free(void *block)
{
	if (track_may_know(block))
		free_closely(block);
	else
		next.free(block);
}

/* If the product overflows there is no block to count. */
EXPORT void *calloc(size_t count, size_t size)
{
	return ALLOCATE(count * size, next.calloc(count, size));
}

EXPORT void *realloc(void *old, size_t size)
{
	if (track_may_know(old) && track_resize_begin(old)) {
		size_t mark = track_begin();

		return track_resized(mark, old, next.realloc(old, size), size);
	}
	return ALLOCATE(size, next.realloc(old, size));
}

/* As in glibc, this goes to whichever realloc the program uses, which may be its own. */
EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total)) {
		errno = ENOMEM;
		return NULL;
	}
	return realloc(old, total);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	return ALLOCATE(size, next.memalign(alignment, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	return ALLOCATE(size, next.aligned_alloc(alignment, size));
}

EXPORT void *valloc(size_t size)
{
	return ALLOCATE(size, next.valloc(size));
}

EXPORT void *pvalloc(size_t size)
{
	return ALLOCATE(size, next.pvalloc(size));
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	size_t mark = track_begin();
	int error = next_ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;

	if (!error)
		track_allocated(mark, *block, size);
	return error;
}

/*
 * An executable's own malloc comes before a preloaded one, and then the figures would be a
 * plausible 0. Its address does not tell, since a PLT stub may stand for ours: try a call.
 */
static __attribute__((constructor)) void check_interposition(void)
{
	void *(*volatile allocate)(size_t size) = malloc;
	void (*volatile release)(void *block) = free;
	size_t mark = track_begin();
	void *block = allocate(1);

	if (next_ready() && track_is_uncounted(mark, block))
		track_missed();
	release(block);
}
