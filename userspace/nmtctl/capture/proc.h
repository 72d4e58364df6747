/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says about any process, tracked or not. */
#ifndef NMTCTL_PROC_H
#define NMTCTL_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_stat {
	char comm[64];
	pid_t parent;
	uint64_t start_ticks;
	bool is_kernel_thread, is_zombie;
	bool forked; /* it has not called exec */
	bool is_blocked; /* it sleeps in the kernel, perhaps with its mmap lock */
};

struct pids {
	pid_t *all; /* the caller frees it */
	size_t count;
};

/* Every process on the machine, in the order of their pids. */
struct pids proc_list(void);

/* False if the process has gone. */
bool proc_read_stat(pid_t pid, struct proc_stat *stat);

/*
 * RssAnon and VmSwap, or UNKNOWN for a process with no memory. Leaving out the swap makes the call
 * several times cheaper.
 */
uint64_t proc_anonymous(pid_t pid, bool with_swap);

/* The command line, in which servers say what each process does, or else the name. Free it. */
char *proc_command_line(pid_t pid, const struct proc_stat *stat);
/* The same, abridged if it is long. */
char *proc_title(pid_t pid, const struct proc_stat *stat);

/* Its path in the memory controller's hierarchy, or NULL. Free it. */
char *proc_cgroup(pid_t pid);

#endif
