/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to put a target in a bad spot on purpose: off the CPU, stuck, or out of memory. */
#ifndef SELFTESTS_HARDSHIP_H
#define SELFTESTS_HARDSHIP_H

#include "target.h"

/* Pins the task to @cpu, where no ordinary task runs until it sleeps. Its children are ordinary. */
void run_first_on_cpu(pid_t pid, int cpu);
/* Returns a child that keeps ordinary tasks off @cpu for most of a second, or until it is killed. */
pid_t occupy_cpu(int cpu);

/* An untracked target for stall_in_exec(). */
struct target *target_with_aio(void);
/* Starts an exec, which stays between the old address space and the new while CPU 1 is occupied. */
void stall_in_exec(struct target *target);

/* Shuts everyone out of the target's mmap lock. Returns the thread that waits for it to write. */
struct target *stall_with_mmap_lock(struct target *target);
void unstall_mmap_lock(struct target *target, struct target *writer);

/* Has the target touch the 64 MiB that it has mapped at @address, in a cgroup of 16 MiB. */
void oom_kill(struct target *target, __u64 address);

#endif
