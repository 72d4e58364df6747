// SPDX-License-Identifier: GPL-2.0-only
/* A workload that grows with few or no mapping calls. It answers each line with a number in hex. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB 1024UL
#define MIB (1024 * KIB)
#define SHARED_BYTES (32 * MIB)

static char *arena, *table, *buffers, *report;
static size_t arena_used;
static sem_t started;
static void *volatile sink;

static char *map(size_t size, int flags)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

static void open_arena(void)
{
	arena = map(1024 * MIB, MAP_PRIVATE);
}

static void *take_from_arena(size_t size)
{
	arena_used += size;
	return arena + arena_used - size;
}

static void store_order(void)
{
	memset(take_from_arena(32 * KIB), 1, 32 * KIB);
}

static void answer_ping(void)
{
	memset(take_from_arena(512), 1, 512);
}

static void serve(void)
{
	for (int i = 0; i < 1024; i++) {
		store_order();
		answer_ping();
	}
}

static void serve_for_ever(void)
{
	for (;;)
		serve();
}

static void empty_arena(void)
{
	madvise(arena, 1024 * MIB, MADV_DONTNEED);
	arena_used = 0;
}

/* It extends the allocator's heap, and keeps nothing. */
static void warm_up(void)
{
	static void *blocks[4096];

	for (int i = 0; i < 4096; i++)
		blocks[i] = malloc(16 * KIB);
	for (int i = 0; i < 4096; i++)
		free(blocks[i]);
}

static void keep_sessions(void)
{
	for (int i = 0; i < 2048; i++)
		sink = memset(malloc(12 * KIB), 1, 12 * KIB);
}

static void build_report(void)
{
	report = memset(malloc(100 * MIB), 1, 100 * MIB);
}

static void drop_report(void)
{
	free(report);
}

static void fill_cache(void)
{
	sink = memset(malloc(MIB), 1, MIB);
}

static void load_table(void)
{
	table = memset(map(SHARED_BYTES, MAP_PRIVATE), 1, SHARED_BYTES);
	buffers = memset(map(SHARED_BYTES, MAP_SHARED), 1, SHARED_BYTES);
}

static void count_references(void)
{
	for (size_t i = 0; i < SHARED_BYTES; i += KIB)
		table[i]++;
}

static void scan_buffers(void)
{
	for (size_t i = 0; i < SHARED_BYTES; i += KIB)
		(void)*(volatile char *)&buffers[i];
}

/* The child goes on reading commands. */
static void start_worker(void)
{
	if (fork())
		_exit(wait(NULL) < 0);
}

static void *idle(void *unused)
{
	sink = memset(malloc(5000), 1, 5000);
	sem_post(&started);
	pause();
	return NULL;
}

static void start_threads(void)
{
	sem_init(&started, 0, 0);
	for (int i = 0; i < 16; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, idle, NULL))
			errx(1, "pthread_create");
		sem_wait(&started);
	}
}

static void use_small_pages(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

#define COMMAND(function)           \
	{                           \
#function, function \
	}

static const struct {
	const char *name;
	void (*run)(void);
} commands[] = {
	COMMAND(open_arena),	   COMMAND(serve),
	COMMAND(serve_for_ever),   COMMAND(empty_arena),
	COMMAND(warm_up),	   COMMAND(keep_sessions),
	COMMAND(build_report),	   COMMAND(drop_report),
	COMMAND(fill_cache),	   COMMAND(load_table),
	COMMAND(count_references), COMMAND(scan_buffers),
	COMMAND(start_worker),	   COMMAND(start_threads),
	COMMAND(use_small_pages),
};

int main(void)
{
	char word[32];

	while (scanf("%31s", word) == 1) {
		for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
			if (!strcmp(word, commands[i].name))
				commands[i].run();
		printf("%lx\n", strcmp(word, "open_arena") ? getpid() : (unsigned long)arena);
		fflush(stdout);
	}
	return 0;
}
