// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/prctl.h>

#include "hardship.h"
#include "machine.h"

void run_first_on_cpu(pid_t pid, int cpu)
{
	pin_to_cpu(pid, cpu);
	MUST(sched_setscheduler(pid, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }));
}

pid_t occupy_cpu(int cpu)
{
	const pid_t hog = MUST(fork());

	if (!hog)
		for (;;)
			;
	run_first_on_cpu(hog, cpu);
	return hog;
}

struct target *target_with_aio(void)
{
	struct target *target = target_start();

	MUST(REMOTE(target, io_setup, 1, target_map(target, 0, PAGE, PROT_RW)));
	return target;
}

/*
 * To free an AIO context, exec sleeps for an RCU grace period, after the old mm has lost its last
 * user and before it is torn down. It is made to wake on CPU 1.
 */
void stall_in_exec(struct target *target)
{
	const __u64 size = file_number(text("/proc/%d/statm", target->pid), "");

	target_post_exec(target, "puppet");
	while (file_number(text("/proc/%d/statm", target->pid), "") == size)
		usleep(200);
	MUST(sched_setscheduler(target->pid, SCHED_OTHER, &(struct sched_param){}));
	pin_to_cpu(target->pid, 1);
}

/* Far above memory.high the kernel sleeps at each few pages, and populating keeps the lock, to read. */
static void populate_above_limit(struct target *target)
{
	MUST(file_write(CGROUP "/memory.high", "256K"));
	target_post_touch(target, SPARE, 32 * MIB);
	INSIST(EVENTUALLY(file_number(CGROUP "/memory.events", "high")));
}

/* Linux 5.10 does neither, so there mlock() populates with almost no CPU time. */
static void populate_without_cpu(struct target *target)
{
	const __u64 resident = file_number(text("/proc/%d/status", target->pid), "RssAnon:");

	MUST(file_write(CGROUP "/../cgroup.subtree_control", "+cpu"));
	MUST(file_write(CGROUP "/cpu.max", "1000 1000000"));
	target_post(target, NULL, SYS_mlock, ARGS(SPARE, 32 * MIB));
	INSIST(EVENTUALLY(file_number(text("/proc/%d/status", target->pid), "RssAnon:") >
			  resident));
}

/* While one thread holds the lock to read, a second that waits to write shuts everyone out. */
struct target *stall_with_mmap_lock(struct target *target)
{
	const bool has_populate = kernel_has_advice(MADV_POPULATE_WRITE);
	/* A process of its own stays out of the cgroup, and so keeps its CPU time. */
	struct target *writer = has_populate ? target_thread(target) :
					       target_clone(target, CLONE_VM);

	MUST(REMOTE(target, prctl, PR_SET_THP_DISABLE, 1));
	target_map(target, SPARE, 32 * MIB, PROT_RW);
	cgroup_enter(target->pid);
	if (has_populate)
		populate_above_limit(target);
	else
		populate_without_cpu(target);
	target_post(writer, NULL, SYS_munmap, ARGS(SPARE + GIB, PAGE));
	INSIST(EVENTUALLY(task_state(writer->pid) == 'D'));
	return writer;
}

void unstall_mmap_lock(struct target *target, struct target *writer)
{
	MUST(file_write(CGROUP "/memory.high", "max"));
	if (!kernel_has_advice(MADV_POPULATE_WRITE)) {
		MUST(file_write(CGROUP "/cpu.max", "max"));
		MUST(file_write(CGROUP "/../cgroup.subtree_control", "-cpu"));
	}
	MUST(target_wait(target));
	MUST(target_wait(writer));
}

void oom_kill(struct target *target, __u64 address)
{
	cgroup_enter(target->pid);
	MUST(file_write(CGROUP "/memory.swap.max", "0"));
	MUST(file_write(CGROUP "/memory.max", "16M"));
	target_post_touch(target, address, 64 * MIB);
	target_await_end(target);
}
