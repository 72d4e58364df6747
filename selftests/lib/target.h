/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A target is a task that makes the calls it is told to, and is otherwise quiet. It is forked from
 * the test, so until it execs it has the test's functions, and the memory and files it had then.
 */
#ifndef SELFTESTS_TARGET_H
#define SELFTESTS_TARGET_H

#include "mailbox.h"
#include "stub.h"
#include "view.h"

#define TARGET_SITES 512

struct target {
	pid_t pid; /* of the task, so a thread's own id */
	int pidfd; /* of its process */
	__u64 id;
	/* If not 0, system calls come from this numbered site, and otherwise from libc. */
	unsigned int site;
	struct mailbox *box;
	struct view view; /* the last that a check took */
};

struct target *target_start(void);
struct target *target_tracked(__u32 attach_flags);
/* A child of @parent, with flags for clone(). Its id is 0 unless it was followed. */
struct target *target_clone(struct target *parent, int flags);
struct target *target_thread(struct target *process);
/*
 * @program is "puppet", "puppet32", "puppet-static" or the absolute path of a copy of one. They make
 * system calls but run no functions.
 */
void target_exec(struct target *target, const char *program);
void target_post_exec(struct target *target, const char *program);
/* These return once the process has ended. */
void target_exit(struct target *target, int code);
void target_kill(struct target *target);
void target_await_end(struct target *target);
/* Kills and reaps it. */
void target_free(struct target *target);

/* Each returns the call's result, or a negative errno. */
void target_post(struct target *target, mailbox_function *function, long number, const __u64 *args);
__s64 target_wait(struct target *target);
__s64 target_call(struct target *target, mailbox_function *function, long number,
		  const __u64 *args);
#define ARGS(...) ((const __u64[6]){ __VA_ARGS__ })
#define REMOTE(target, name, ...) target_call(target, NULL, SYS_##name, ARGS(__VA_ARGS__))
#define RUN(target, function, ...) target_call(target, function, 0, ARGS(__VA_ARGS__))

/* An ioctl on /dev/nmt-self: SELF(target, THREAD_TAG, nmt_thread_tag, .name = "cache"). */
int target_ask(struct target *target, unsigned int command, const void *argument, __u32 size);
#define SELF(target, name, type, ...) \
	target_ask(target, NMT_IOC_##name, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

/* These give up on an error. An @address of 0 is the kernel's choice, and any other is fixed. */
__u64 target_map(struct target *target, __u64 address, __u64 size, int prot);
void target_unmap(struct target *target, __u64 address, __u64 size);
void target_protect(struct target *target, __u64 address, __u64 size, int prot);
/* Faults the pages in for writing. Before Linux 5.14 it also fills them with zeros. */
void target_touch(struct target *target, __u64 address, __u64 size);
void target_post_touch(struct target *target, __u64 address, __u64 size);
/* Faults them in for reading. */
void target_read(struct target *target, __u64 address, __u64 size);
/* Maps @count one-page mappings from @address, a page apart. */
void target_scatter(struct target *target, __u64 address, __u64 count);
/* The same with no gaps. They are regions of their own but one VMA, which spares the kernel work. */
void target_map_side_by_side(struct target *target, __u64 address, __u64 count);

/* Maps a stub_file(), and returns its object. */
__u32 target_map_code(struct target *target, int file, __u64 address);
/* Maps a page at @address from the stub at @stub, with these stack and frame pointers. */
void target_map_from(struct target *target, __u64 stub, __u64 sp, __u64 bp, __u64 address);

/* Unused addresses, far from any that the kernel chooses. */
#define SPARE 0x200000000000ULL

/* "" if a new snapshot equals the kernel's view, with nothing lost, repaired or degraded. */
const char *target_inexact(struct target *target, __u32 allowed_degraded);
/* Likewise, but a loss, a repair and any degrading are allowed. */
const char *target_wrong(struct target *target);

/* The numbered site that a site of the last view is, or 0. */
unsigned int target_site_number(const struct target *target, __u32 site);

#endif
