// SPDX-License-Identifier: GPL-2.0-only
/* What the workload can be asked to do: loops over the steps, and ways to make a process large. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "steps.h"
#include "works.h"
#include "writes.h"

#define THREADS 4
#define MAX_REGIONS 600000

/* A loop that calls a step from its own range of the stacks: once from each, and then at random. */
struct loop {
	unsigned int first, stacks;
	bool yields;
	uint32_t sequence;
	unsigned long steps;
};

/* What the threads do between two waits at the barrier. */
static struct {
	pthread_barrier_t barrier;
	step_fn *step;
	long count;
} shared;

static struct loop main_loop, thread_loops[THREADS];
static void *volatile sink;

void reset_works(void)
{
	const unsigned int share = STACKS / THREADS;

	release_held();
	empty_arena();
	main_loop = (struct loop){ .stacks = STACKS };
	for (unsigned int i = 0; i < THREADS; i++)
		thread_loops[i] = (struct loop){ i * share, share, !wall_clock, i };
}

/* It has no frame, so that the steps are called from the 24th. */
static inline __attribute__((always_inline)) void run_loop(struct loop *loop, caller_fn *call,
							   step_fn *step, long count)
{
	for (; count; count--, loop->steps++) {
		unsigned int stack = random_below(&loop->sequence, loop->stacks);

		if (loop->steps < loop->stacks)
			stack = loop->steps;
		call(step, loop->first + stack);
		if (loop->yields)
			sched_yield();
	}
}

static void run_pairs(long count)
{
	run_loop(&main_loop, call_from_stack, replace_mapping, count);
}

static void run_cycles(long count)
{
	run_loop(&main_loop, call_from_stack, replace_reservation, count);
}

static void run_leak(long count)
{
	run_loop(&main_loop, call_from_stack, add_mapping, count);
}

static void run_blocks(long count)
{
	run_loop(&main_loop, call_from_stack, replace_block, count);
}

/* As run_pairs(), but through a library that is loaded at the first call. */
static void run_library(long count)
{
	static caller_fn *call;

	if (!call) {
		void *library = dlopen("$ORIGIN/libstacks.so", RTLD_NOW);

		call = library ? dlsym(library, "call_from_stack") : NULL;
		if (!call)
			errx(1, "%s", dlerror());
	}
	run_loop(&main_loop, call, replace_mapping, count);
}

static OWN_FRAME void thread_steps(struct loop *loop)
{
	run_loop(loop, call_from_stack, shared.step, shared.count / THREADS);
}

static OWN_FRAME void thread_round(struct loop *loop)
{
	pthread_barrier_wait(&shared.barrier);
	thread_steps(loop);
	pthread_barrier_wait(&shared.barrier);
}

static OWN_FRAME void thread_rounds(struct loop *loop)
{
	for (;;)
		thread_round(loop);
}

/* On one CPU, real-time threads that yield take strict turns, which cost every tool alike. */
static void *thread_main(void *loop)
{
	if (!wall_clock && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "sched_setscheduler");
	thread_rounds(loop);
	return NULL;
}

static void start_threads(void)
{
	pthread_t thread;

	pthread_barrier_init(&shared.barrier, NULL, THREADS + 1);
	for (unsigned int i = 0; i < THREADS; i++)
		if (pthread_create(&thread, NULL, thread_main, &thread_loops[i]))
			errx(1, "cannot start a thread");
}

static void run_in_threads(step_fn *step, long count)
{
	if (!shared.step)
		start_threads();
	shared.step = step;
	shared.count = count;
	pthread_barrier_wait(&shared.barrier);
	pthread_barrier_wait(&shared.barrier);
}

static void run_threaded_pairs(long count)
{
	run_in_threads(replace_mapping, count);
}

static void run_threaded_blocks(long count)
{
	run_in_threads(replace_block, count);
}

/* For a process that no tool records, where only the hooks matter: its bare cost hardly varies. */
static void run_undone_pairs(long count)
{
	while (count--)
		munmap(map(NULL, 64 << 10, PROT_READ | PROT_WRITE, 0), 64 << 10);
}

static void run_system_calls(long count)
{
	while (count--)
		getppid();
}

static void run_growth(long pages)
{
	open_arena();
	run_loop(&main_loop, call_from_stack, write_next_pages, pages / PAGES_PER_WRITE);
}

static void run_writes(long pages)
{
	empty_arena();
	run_growth(pages);
}

/* Reads, so that no page has to be cleared. Only the first call maps anything. */
static void run_page_faults(long count)
{
	static volatile char *next;
	const long page = getpagesize();

	next = next ?: map(NULL, 1L << 36, PROT_READ, 0);
	for (; count--; next += page)
		(void)*next;
}

static OWN_FRAME void keep_block(unsigned int stack)
{
	sink = malloc(5000);
}

/* Leaks blocks from one stack: enough of them show whether a sampler's estimate is right. */
static void keep_blocks(long count)
{
	while (count--)
		call_from_stack(keep_block, 0);
}

/* Brings an area of its own to @count mappings. */
static void split_area(long count)
{
	const long page = getpagesize();
	static char *area;
	static long done;

	if (count > MAX_REGIONS)
		errx(1, "at most %d mappings", MAX_REGIONS);
	area = area ?: map(NULL, MAX_REGIONS * page, PROT_NONE, 0);
	for (; done < count; done += 2)
		if (mprotect(area + done * page, page, PROT_READ))
			err(1, "mprotect");
}

static void touch_mib(long count)
{
	map(NULL, count << 20, PROT_READ | PROT_WRITE, MAP_POPULATE);
}

static void fork_sleepers(long count)
{
	while (count--) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
			_exit(0);
		}
	}
}

const struct work works[] = {
	{ "pairs", run_pairs },
	{ "cycles", run_cycles },
	{ "leak", run_leak },
	{ "library", run_library },
	{ "threads", run_threaded_pairs },
	{ "blocks", run_blocks },
	{ "threaded-blocks", run_threaded_blocks },
	{ "undone", run_undone_pairs },
	{ "syscalls", run_system_calls },
	{ "faults", run_page_faults },
	{ "writes", run_writes },
	{ "growth", run_growth },
	{ "threaded-writes", write_in_threads },
	{ "keep-blocks", keep_blocks },
	{ "split", split_area },
	{ "touch", touch_mib },
	{ "fork", fork_sleepers },
	{},
};
