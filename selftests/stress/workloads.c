// SPDX-License-Identifier: GPL-2.0-only
/* What tracked processes do in a storm. Each step checks that its calls worked as usual. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "churn.h"
#include "storm.h"

static void map(__u64 *seed)
{
	__u64 *words = mmap(NULL, 4 * PAGE, PROT_RW, MAP_PLAIN, -1, 0);

	INSIST(words != MAP_FAILED);
	words[0] = *seed;
	churn(*seed, 2, 200);
	words = mremap(words, 4 * PAGE, MIB, MREMAP_MAYMOVE);
	INSIST(words != MAP_FAILED && words[0] == *seed);
	MUST(munmap(words, MIB));
	random_next(seed);
}

const struct activity mapping = { "mapping", map, 10, .is_workload = true, .spans_reloads = true };

#define FAULTED (6 * MIB)
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

static void *write_pages(void *area)
{
	for (__u64 offset = 0; offset < FAULTED; offset += 3 * PAGE)
		*(__u64 *)((char *)area + offset) = offset;
	return NULL;
}

/* Two threads fault while the pages are shared, given back and collapsed. The area then moves. */
static void fault(__u64 *seed)
{
	static const int advice[] = { MADV_DONTNEED, MADV_FREE, MADV_PAGEOUT, MADV_COLLAPSE };
	char *area = mmap(NULL, FAULTED, PROT_RW, MAP_PLAIN, -1, 0);
	pthread_t thread;
	pid_t child;
	int status;

	INSIST(area != MAP_FAILED);
	madvise(area, FAULTED, random_below(seed, 2) ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	MUST(-pthread_create(&thread, NULL, write_pages, area));
	child = MUST(fork());
	if (!child)
		_exit(!!write_pages(area));
	madvise(area + PAGE, FAULTED / 2, advice[random_below(seed, COUNT(advice))]);
	write_pages(area);
	madvise(area, FAULTED, MADV_COLLAPSE);
	MUST(-pthread_join(thread, NULL));
	area = mremap(area, FAULTED, 4 * FAULTED, MREMAP_MAYMOVE);
	INSIST(area != MAP_FAILED);
	for (__u64 offset = 0; offset < FAULTED; offset += 3 * PAGE)
		INSIST(*(__u64 *)(area + offset) == offset);
	MUST(munmap(area, 4 * FAULTED));
	MUST(waitpid(child, &status, 0));
	INSIST(!status);
}

const struct activity faulting = { "faulting", fault, 10, .is_workload = true,
				   .spans_reloads = true };

static void *exec_puppet(void *name)
{
	execl(text("%s/tracking/%s", getenv("NMT_BUILD"), (char *)name), name, NULL);
	_exit(127);
}

static int live_briefly(void *argument)
{
	pthread_t thread;

	switch ((uintptr_t)argument) {
	case 0:
		exec_puppet("puppet");
		break;
	case 1:
		exec_puppet("puppet32");
		break;
	case 2:
		MUST(-pthread_create(&thread, NULL, exec_puppet, "puppet"));
		pause();
		break;
	case 3:
		churn(getpid(), 2, 40);
		break;
	}
	_exit(0);
}

static void spawn(__u64 *seed)
{
	static const int ways[] = { 0, 0, 0, CLONE_NEWPID, CLONE_VM | CLONE_VFORK };
	static char stack[256 * KIB] __attribute__((aligned(16)));
	const int flags = ways[random_below(seed, COUNT(ways))];
	const uintptr_t life = random_below(seed, flags & CLONE_VM ? 2 : 5);
	const pid_t pid =
		MUST(clone(live_briefly, stack + sizeof(stack), flags | SIGCHLD, (void *)life));
	const bool killed = !random_below(seed, 3);
	int status;

	if (killed) {
		usleep(random_below(seed, 20000));
		kill(pid, SIGKILL);
	}
	MUST(waitpid(pid, &status, 0));
	INSIST(!status || (killed && status == SIGKILL));
}

const struct activity spawning = { "spawning", spawn, 1, .is_workload = true,
				   .spans_reloads = true };
