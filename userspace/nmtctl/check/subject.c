// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "binary/child.h"
#include "capture/own.h"
#include "check/subject.h"
#include "util/syscalls.h"

#define CHANNEL 3
#define PATIENCE_MS 30000
#define CHILD_STACK_SIZE (64 << 10)

/* Keeps the call before it from becoming a jump. */
#define keep_frame() __asm__ volatile("" ::: "memory")

struct answer {
	int64_t value;
	uintptr_t callers[SUBJECT_CALLERS];
};

static struct answer answer;
static _Alignas(16) char child_stack[CHILD_STACK_SIZE];
static void *volatile handed_out;

static int64_t or_errno(int64_t result)
{
	return result == -1 ? -errno : result;
}

static __attribute__((noinline)) void *map_inner(void *start, size_t length)
{
	void *mapped = mmap(start, length, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_NORESERVE, -1,
			    0);

	keep_frame();
	answer.callers[0] = (uintptr_t)__builtin_return_address(0);
	return mapped;
}

static __attribute__((noinline)) void *map_middle(void *start, size_t length)
{
	void *mapped = map_inner(start, length);

	keep_frame();
	answer.callers[1] = (uintptr_t)__builtin_return_address(0);
	return mapped;
}

static __attribute__((noinline)) int64_t map_outer(void *start, size_t length)
{
	answer.callers[2] = (uintptr_t)__builtin_return_address(0);
	if (map_middle(start, length) == MAP_FAILED)
		return -errno;
	/* This fails only on a kernel that has no huge pages. */
	madvise(start, length, MADV_NOHUGEPAGE);
	return 0;
}

static int64_t write_pages(volatile char *start, size_t length)
{
	const size_t page = getpagesize();

	for (size_t offset = 0; offset < length; offset += page)
		start[offset] = 1;
	return 0;
}

static int wait_for_end(void *parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == (intptr_t)parent)
		pause();
	return 0;
}

static int64_t start_child(int flags)
{
	return or_errno(clone(wait_for_end, child_stack + sizeof(child_stack), flags | SIGCHLD,
			      (void *)(intptr_t)getpid(), NULL));
}

static int64_t end_child(pid_t child)
{
	return or_errno(kill(child, SIGKILL) ?: waitpid(child, NULL, 0));
}

/* The kernel stores the new pidfd late in the fork, and start_child() gives it no place for that. */
static int64_t fail_fork(void)
{
	const int64_t result = start_child(CLONE_PIDFD);

	if (result > 0)
		end_child((pid_t)result);
	if (result >= 0)
		return -EOPNOTSUPP;
	return result == -EFAULT ? 0 : result;
}

void *subject_allocate(size_t size)
{
	handed_out = size <= sizeof(child_stack) ? child_stack : NULL;
	return handed_out;
}

void subject_release(void *block)
{
	if (block == handed_out)
		handed_out = NULL;
}

static int64_t obey(const struct order *order)
{
	/* Through pointers, the calls reach the very functions that are probed. */
	void *(*volatile allocate)(size_t) = subject_allocate;
	void (*volatile release)(void *) = subject_release;
	void *start = (void *)(uintptr_t)order->address;
	const size_t length = order->length;

	switch (order->kind) {
	case ORDER_MAP:
		return map_outer(start, length);
	case ORDER_UNMAP:
		return or_errno(munmap(start, length));
	case ORDER_GROW:
		return or_errno((intptr_t)mremap(start, length, order->argument, 0));
	case ORDER_MOVE:
		return or_errno((intptr_t)mremap(start, length, length,
						 MREMAP_MAYMOVE | MREMAP_FIXED,
						 (void *)(uintptr_t)order->argument));
	case ORDER_ADVISE:
		return or_errno(madvise(start, length, (int)order->argument));
	case ORDER_WRITE:
		return write_pages(start, length);
	case ORDER_TAG:
		return nmt_self_tag(start, length, SUBJECT_TAG);
	case ORDER_FORK:
		return start_child(0);
	case ORDER_SHARE:
		return start_child(CLONE_VM);
	case ORDER_FAIL_FORK:
		return fail_fork();
	case ORDER_END_CHILD:
		return end_child((pid_t)order->argument);
	case ORDER_MALLOC:
		handed_out = malloc(length);
		return (intptr_t)handed_out ?: -ENOMEM;
	case ORDER_FREE:
		free(start);
		return 0;
	case ORDER_ALLOCATE:
		return (intptr_t)allocate(length) ?: -ENOMEM;
	case ORDER_RELEASE:
		release(start);
		return 0;
	case ORDER_EXEC:
		return or_errno(execl(SUBJECT_PROGRAM, SUBJECT_NAME, NULL));
	case ORDER_EXIT:
		return 0;
	}
	return -EINVAL;
}

/* It begins with an answer, which tells that it has started, or that its exec has succeeded. */
void subject_serve(void)
{
	struct order order = {};

	prctl(PR_SET_NAME, SUBJECT_NAME);
	while (send(CHANNEL, &answer, sizeof(answer), MSG_NOSIGNAL) == sizeof(answer)) {
		if (order.kind == ORDER_EXIT)
			_exit((int)order.argument);
		if (recv(CHANNEL, &order, sizeof(order), 0) != sizeof(order))
			break;
		answer.value = obey(&order);
	}
	_exit(EXIT_FAILURE);
}

static int64_t await_answer(struct subject *subject)
{
	struct pollfd channel = { .fd = subject->channel, .events = POLLIN };
	struct answer received;

	if (TEMP_FAILURE_RETRY(poll(&channel, 1, PATIENCE_MS)) <= 0)
		return -ETIME;
	if (recv(subject->channel, &received, sizeof(received), 0) != sizeof(received))
		return -EPIPE;
	memcpy(subject->callers, received.callers, sizeof(subject->callers));
	return received.value;
}

int subject_start(struct subject *subject)
{
	int ends[2], err;

	*subject = (struct subject){};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		return -errno;
	subject->pid = fork();
	if (!subject->pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], CHANNEL);
		sys_close_range(CHANNEL + 1, UINT_MAX);
		subject_serve();
	}
	err = subject->pid < 0 ? -errno : 0;
	close(ends[1]);
	subject->channel = ends[0];
	if (!err)
		return (int)await_answer(subject);
	close(ends[0]);
	subject->pid = 0;
	return err;
}

int64_t subject_ask(struct subject *subject, const struct order *order)
{
	if (send(subject->channel, order, sizeof(*order), MSG_NOSIGNAL) != sizeof(*order))
		return -EPIPE;
	return await_answer(subject);
}

void subject_end(struct subject *subject)
{
	if (!subject->pid)
		return;
	child_kill(subject->pid);
	close(subject->channel);
	subject->pid = 0;
}
