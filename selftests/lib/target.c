// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "machine.h"
#include "target.h"

#define CLONE_STACK_SIZE (256 * KIB)

/* Made before the first target, so that every target has it. */
static struct {
	pid_t owner;
	int fd, zeros;
	struct mailbox *boxes;
	bool taken[MAILBOXES];
	char *stubs;
} pool;

static void pool_create(void)
{
	const size_t size = MAILBOXES * sizeof(struct mailbox);

	memset(&pool, 0, sizeof(pool));
	pool.owner = getpid();
	pool.fd = MUST(memfd_create("mailboxes", 0));
	MUST(ftruncate(pool.fd, size));
	if (!kernel_has_advice(MADV_POPULATE_WRITE))
		pool.zeros = MUST(open("/dev/zero", O_RDONLY));
	pool.boxes = mmap(NULL, size, PROT_RW, MAP_SHARED, pool.fd, 0);
	pool.stubs = mmap(NULL, TARGET_SITES * STUB_SIZE, PROT_RW | PROT_EXEC, MAP_PLAIN, -1, 0);
	INSIST(pool.boxes != MAP_FAILED && pool.stubs != MAP_FAILED);
	stubs_fill(pool.stubs, TARGET_SITES * STUB_SIZE);
}

static struct target *target_new(void)
{
	struct target *target = calloc(1, sizeof(*target));
	unsigned int slot = 0;

	if (pool.owner != getpid())
		pool_create();
	while (slot < MAILBOXES && pool.taken[slot])
		slot++;
	INSIST(target && slot < MAILBOXES);
	pool.taken[slot] = true;
	target->box = &pool.boxes[slot];
	target->box->busy = 1;
	return target;
}

static bool has_ended(const struct target *target, int timeout_ms)
{
	return poll(&(struct pollfd){ target->pidfd, POLLIN }, 1, timeout_ms) > 0;
}

__s64 target_wait(struct target *target)
{
	const struct timespec interval = { .tv_nsec = 100000000 };

	while (target->box->busy)
		if (syscall(SYS_futex, &target->box->busy, FUTEX_WAIT, 1, &interval) &&
		    errno == ETIMEDOUT && has_ended(target, 0))
			give_up("target %d has died", target->pid);
	return target->box->result;
}

static __s64 call_from_site(struct mailbox *box)
{
	const struct stub_frame frame = { .sp = ADDRESS(&frame) };

	return stub_call(ADDRESS(pool.stubs) + box->result * STUB_SIZE, &frame, box->number,
			 box->args);
}

void target_post(struct target *target, mailbox_function *function, long number, const __u64 *args)
{
	struct mailbox *box = target->box;

	box->function = ADDRESS(!function && target->site ? call_from_site : function);
	box->result = target->site;
	box->number = number;
	memcpy(box->args, args, sizeof(box->args));
	mailbox_set(box, 1);
}

__s64 target_call(struct target *target, mailbox_function *function, long number, const __u64 *args)
{
	target_post(target, function, number, args);
	return target_wait(target);
}

static struct target *adopt(struct target *target, pid_t pid, pid_t process)
{
	target->pid = pid;
	target->pidfd = MUST(syscall(SYS_pidfd_open, process, 0));
	target_wait(target);
	return target;
}

struct target *target_start(void)
{
	struct target *target = target_new();
	pid_t pid = MUST(fork());

	if (pid)
		return adopt(target, pid, pid);
	device_close();
	mailbox_serve(target->box);
}

struct target *target_tracked(__u32 attach_flags)
{
	struct target *target = target_start();

	target->id = attach(target->pid, attach_flags);
	return target;
}

static int serve_clone(void *box)
{
	mailbox_serve(box);
}

static __s64 do_clone(struct mailbox *box)
{
	char *stack = mmap(NULL, CLONE_STACK_SIZE, PROT_RW, MAP_PLAIN | MAP_STACK, -1, 0);

	INSIST(stack != MAP_FAILED);
	return MUST(clone(serve_clone, stack + CLONE_STACK_SIZE, box->args[0] | SIGCHLD,
			  &pool.boxes[box->args[1]]));
}

struct target *target_clone(struct target *parent, int flags)
{
	struct target *child = target_new();
	pid_t pid;

	target_post(parent, do_clone, 0, ARGS(flags, child->box - pool.boxes));
	/* After vfork the parent answers only once the child has gone its own way. */
	child->pidfd = parent->pidfd;
	target_wait(child);
	pid = flags & CLONE_VFORK ? child->box->tid : target_wait(parent);
	adopt(child, pid, pid);
	child->id = device < 0 ? 0 : id_of_pid(pid);
	return child;
}

static void *serve_thread(void *box)
{
	mailbox_serve(box);
}

static __s64 do_thread(struct mailbox *box)
{
	pthread_t thread;

	return -pthread_create(&thread, NULL, serve_thread, &pool.boxes[box->args[0]]);
}

struct target *target_thread(struct target *process)
{
	struct target *thread = target_new();

	MUST(RUN(process, do_thread, thread->box - pool.boxes));
	adopt(thread, 0, process->pid);
	thread->pid = thread->box->tid;
	thread->id = process->id;
	return thread;
}

static __s64 do_exec(struct mailbox *box)
{
	execl(box->data, box->data, text("%d", pool.fd), text("%td", box - pool.boxes), NULL);
	return -errno;
}

void target_post_exec(struct target *target, const char *program)
{
	strcpy(target->box->data,
	       *program == '/' ? program : text("%s/tracking/%s", getenv("NMT_BUILD"), program));
	target->site = 0;
	target_post(target, do_exec, 0, ARGS());
}

void target_exec(struct target *target, const char *program)
{
	target_post_exec(target, program);
	MUST(target_wait(target));
	target->pid = target->box->tid;
}

void target_await_end(struct target *target)
{
	INSIST(has_ended(target, 120000));
}

void target_exit(struct target *target, int code)
{
	target_post(target, NULL, SYS_exit_group, ARGS(code));
	target_await_end(target);
}

void target_kill(struct target *target)
{
	syscall(SYS_pidfd_send_signal, target->pidfd, SIGKILL, NULL, 0);
	target_await_end(target);
}

void target_free(struct target *target)
{
	const struct view *view = &target->view;
	void *memory[] = { view->process, view->regions, view->sites,	view->frames,
			   view->threads, view->tags,	 view->strings, target };

	target_kill(target);
	waitpid(target->pid, NULL, 0);
	close(target->pidfd);
	pool.taken[target->box - pool.boxes] = false;
	for (size_t i = 0; i < COUNT(memory); i++)
		free(memory[i]);
}

static __s64 do_ask(struct mailbox *box)
{
	static int self = -1;

	if (self < 0)
		self = open(NMT_SELF_DEVICE, O_RDWR | O_CLOEXEC);
	return self < 0 ? -errno : ask(self, box->args[0], box->data, box->args[1]);
}

int target_ask(struct target *target, unsigned int command, const void *argument, __u32 size)
{
	memcpy(target->box->data, argument, size);
	return RUN(target, do_ask, command, size);
}

__u64 target_map(struct target *target, __u64 address, __u64 size, int prot)
{
	const int flags = MAP_PLAIN | MAP_NORESERVE | (address ? MAP_FIXED : 0);

	return MUST(REMOTE(target, mmap, address, size, prot, flags, -1));
}

void target_unmap(struct target *target, __u64 address, __u64 size)
{
	MUST(REMOTE(target, munmap, address, size));
}

void target_protect(struct target *target, __u64 address, __u64 size, int prot)
{
	MUST(REMOTE(target, mprotect, address, size, prot));
}

/* Either way it is one system call, and so has the target's site. */
void target_post_touch(struct target *target, __u64 address, __u64 size)
{
	if (pool.zeros)
		target_post(target, NULL, SYS_read, ARGS(pool.zeros, address, size));
	else
		target_post(target, NULL, SYS_madvise, ARGS(address, size, MADV_POPULATE_WRITE));
}

void target_touch(struct target *target, __u64 address, __u64 size)
{
	target_post_touch(target, address, size);
	INSIST((__u64)MUST(target_wait(target)) == (pool.zeros ? size : 0));
}

void target_read(struct target *target, __u64 address, __u64 size)
{
	char byte;

	for (__u64 at = address; at < address + size; at += PAGE)
		MUST(process_vm_readv(target->pid, &(struct iovec){ &byte, 1 }, 1,
				      &(struct iovec){ (void *)(uintptr_t)at, 1 }, 1, 0));
}

static __s64 do_scatter(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[1]; i++)
		if (mmap((void *)(uintptr_t)(box->args[0] + i * box->args[2]), PAGE, PROT_RW,
			 MAP_PLAIN | MAP_FIXED, -1, 0) == MAP_FAILED)
			return -errno;
	return 0;
}

void target_scatter(struct target *target, __u64 address, __u64 count)
{
	MUST(RUN(target, do_scatter, address, count, 2 * PAGE));
}

void target_map_side_by_side(struct target *target, __u64 address, __u64 count)
{
	MUST(RUN(target, do_scatter, address, count, PAGE));
}

const char *target_wrong(struct target *target)
{
	return view_take_and_compare(&target->view, target->id, target->pid);
}

const char *target_inexact(struct target *target, __u32 allowed_degraded)
{
	const char *fault = target_wrong(target);

	return *fault ? fault : view_unhealthy(&target->view, allowed_degraded);
}

unsigned int target_site_number(const struct target *target, __u32 site)
{
	const struct nmt_site_info *info = view_site(&target->view, site);
	const struct nmt_frame *frame = &target->view.frames[info->first_frame];
	__u64 number;

	if (!info->frames || frame->object)
		return 0;
	number = (frame->offset - ADDRESS(pool.stubs)) / STUB_SIZE;
	return number < TARGET_SITES ? number : 0;
}

static __s64 do_stub_map(struct mailbox *box)
{
	const struct stub_frame frame = { box->args[1], box->args[2] };

	return stub_call(box->args[0], &frame, SYS_mmap,
			 ARGS(box->args[3], PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED, -1));
}

void target_map_from(struct target *target, __u64 stub, __u64 sp, __u64 bp, __u64 address)
{
	MUST(RUN(target, do_stub_map, stub, sp, bp, address));
}

__u32 target_map_code(struct target *target, int file, __u64 address)
{
	const int prot = PROT_READ | PROT_EXEC;
	void *own = mmap(NULL, PAGE, prot, MAP_PRIVATE, file, 0);
	struct nmt_object_info info = { .find = NMT_OBJECT_ADDRESS, .address = ADDRESS(own) };

	MUST(REMOTE(target, mmap, address, STUB_FILE_SIZE, prot, MAP_PRIVATE | MAP_FIXED, file));
	MUST(ASK(OBJECT, &info));
	munmap(own, PAGE);
	return info.object;
}
