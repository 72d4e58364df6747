// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "leaks.h"

static sem_t ready;
static void *volatile sink;

/* 1 GiB in all, none of it kept. */
STEP churn(const char *argument)
{
	for (int i = 0; i < 1024; i++)
		munmap(map(MIB, READ_WRITE), MIB);
	return 0;
}

STEP keep(const char *argument)
{
	return (uintptr_t)memset(map(10 * MIB, READ_WRITE), 1, 10 * MIB);
}

static void *end_at_once(void *unused)
{
	return NULL;
}

STEP forget_threads(const char *argument)
{
	pthread_t thread;

	for (int i = 0; i < 500; i++)
		if (pthread_create(&thread, NULL, end_at_once, NULL))
			abort();
	return 0;
}

/* Until the kernel refuses. Answers with the errno. */
STEP split(const char *argument)
{
	size_t pages = strtoul(argument, NULL, 0);
	char *start = map(pages * PAGE, PROT_NONE);

	for (size_t i = 0; i < pages; i += 2)
		if (mprotect(start + i * PAGE, PAGE, READ_WRITE))
			return errno;
	return 0;
}

/* Answers with the errno of a fork. Each part is too small for the kernel to refuse by itself. */
STEP overcommit(const char *argument)
{
	size_t part = strtoul(argument, NULL, 0);
	pid_t child;

	for (size_t total = 0; total < 8192; total += part)
		map(part * MIB, READ_WRITE);
	child = fork();
	if (!child)
		_exit(0);
	return child < 0 ? errno : 0;
}

STEP free_lazily(const char *argument)
{
	return madvise(memset(map(64 * MIB, READ_WRITE), 1, 64 * MIB), 64 * MIB, MADV_FREE);
}

STEP grow_page_tables(const char *argument)
{
	for (int i = 0; i < 100; i++) {
		char *start = mmap(NULL, 200 * MIB, READ_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		for (char *page = start; page < start + 200 * MIB; page += 2 * MIB) {
			*page = 1;
			madvise(page, PAGE, MADV_DONTNEED);
		}
	}
	return 0;
}

STEP hog(const char *argument)
{
	for (;;)
		memset(map(4 * MIB, READ_WRITE), 1, 4 * MIB);
}

/* Large enough for any allocator to map more. */
STEP allocate(const char *argument)
{
	sink = strcmp(argument, "aligned") ? malloc(80 * MIB) : memalign(PAGE, 80 * MIB);
	return (uintptr_t)sink + MIB;
}

static void *allocate_and_wait(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	sink = malloc(100);
	sem_post(&ready);
	for (;;)
		pause();
	return NULL;
}

/* Answers with a block of the new thread's arena. */
STEP allocate_in_thread(const char *argument)
{
	pthread_t thread;

	sem_init(&ready, 0, 0);
	pthread_create(&thread, NULL, allocate_and_wait, NULL);
	sem_wait(&ready);
	return (uintptr_t)sink;
}

/* Mappings and holes of many sizes. */
STEP scatter(const char *argument)
{
	char *start = map(PAGE << 18, PROT_READ), *at = start;

	for (size_t i = 0; i < 60; i++) {
		size_t hole = (i % 5 + 1) * PAGE << i % 11;

		at += (i % 3 + 1) * PAGE << i % 13;
		munmap(at, hole);
		at += hole;
	}
	return (uintptr_t)start;
}
