// SPDX-License-Identifier: GPL-2.0-only
/* Anonymous write faults. Each step writes to the next pages of one arena. */
#include <pthread.h>
#include <unistd.h>

#include "steps.h"
#include "writes.h"

#define ARENA_BYTES (1L << 32)
#define WRITERS 8

static char *arena, *next;

static void write_pages(volatile char *start, long count)
{
	const long page = getpagesize();

	for (long i = 0; i < count; i++)
		start[i * page] = 1;
}

OWN_FRAME void write_next_pages(unsigned int stack)
{
	write_pages(next, PAGES_PER_WRITE);
	next += PAGES_PER_WRITE * getpagesize();
}

void open_arena(void)
{
	if (!arena)
		next = arena = map(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_NORESERVE);
}

void empty_arena(void)
{
	if (arena != next)
		madvise(arena, next - arena, MADV_DONTNEED);
	next = arena;
}

struct share {
	char *start;
	long count;
};

static void *write_share(void *argument)
{
	const struct share *share = argument;

	write_pages(share->start, share->count);
	return NULL;
}

void write_in_threads(long count)
{
	struct share shares[WRITERS];
	pthread_t threads[WRITERS];

	open_arena();
	for (int i = 0; i < WRITERS; i++) {
		shares[i] = (struct share){ next, count / WRITERS };
		next += shares[i].count * getpagesize();
		if (pthread_create(&threads[i], NULL, write_share, &shares[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	empty_arena();
}
