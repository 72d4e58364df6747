// SPDX-License-Identifier: GPL-2.0-only
/* Culprits that are easily mistaken for innocent code, or lost altogether. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "leaks.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static void *volatile sink;
static sem_t running;

static STEP grab_from_depth(int depth)
{
	return depth ? grab_from_depth(depth - 1) + 1 : (uintptr_t)map(MIB / 2, READ_WRITE);
}

/* 50 MiB through 100 stacks. */
STEP grab_by_recursion(const char *argument)
{
	for (int depth = 0; depth < 100; depth++)
		grab_from_depth(depth);
	return 0;
}

static STEP remember_key(void)
{
	sink = memset(malloc(200), 1, 200);
	return 0;
}

static STEP render_page(size_t size)
{
	return (uintptr_t)memset(malloc(size), 1, size);
}

/* Keeps 4,000,000 bytes in small blocks, while passing blocks are what extends the heap. */
STEP serve_pages(const char *argument)
{
	for (int i = 0; i < 20000; i++) {
		void *page = (void *)render_page(9000 + i % 3000);

		remember_key();
		free(page);
	}
	return 0;
}

STEP map_extent(const char *argument)
{
	return (uintptr_t)map(4000 * PAGE, READ_WRITE);
}

/* Takes 1,000 single pages out of the extent. */
STEP decommit(const char *argument)
{
	char *extent = (char *)strtoul(argument, NULL, 0);

	for (size_t page = 1; page < 2000; page += 2)
		if (mmap(extent + page * PAGE, PAGE, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
			return errno;
	return 0;
}

static void *stay_idle(void *unused)
{
	sem_post(&running);
	for (;;)
		pause();
	return NULL;
}

/* Starts 16 threads on stacks such as glibc 2.42 makes, and answers with their total size. */
STEP start_unsplit_stacks(const char *argument)
{
	const size_t size = 8 * MIB + PAGE;
	char *stacks = map(16 * size + 2 * PAGE, PROT_NONE) + PAGE;

	/* A hole at each end keeps them apart from their neighbours. */
	munmap(stacks - PAGE, PAGE);
	munmap(stacks + 16 * size, PAGE);
	mprotect(stacks, 16 * size, READ_WRITE);
	sem_init(&running, 0, 0);
	for (char *stack = stacks; stack < stacks + 16 * size; stack += size) {
		pthread_attr_t attributes;
		pthread_t thread;

		/* A kernel before 6.13 refuses this, which leaves the same map. */
		madvise(stack, PAGE, MADV_GUARD_INSTALL);
		pthread_attr_init(&attributes);
		pthread_attr_setstack(&attributes, stack, size);
		if (pthread_create(&thread, &attributes, stay_idle, NULL))
			abort();
		sem_wait(&running);
	}
	return 16 * size;
}

/* Maps and unmaps a page from a stack that spells out the bits of @path. */
static STEP wander(int depth, int path)
{
	if (!depth)
		return munmap(map(PAGE, READ_WRITE), PAGE);
	if (path & 1)
		return wander(depth - 1, path >> 1) + 1;
	return wander(depth - 1, path >> 1) * 3;
}

/* Leaves 2,048 sites that hold nothing. */
STEP use_many_stacks(const char *argument)
{
	for (int path = 0; path < 2048; path++)
		wander(11, path);
	return 0;
}

/* That many mappings of one page, which the kernel cannot merge. */
STEP drip(const char *argument)
{
	for (size_t i = strtoul(argument, NULL, 0); i; i--)
		map(PAGE, i % 2 ? PROT_READ : READ_WRITE);
	return 0;
}
