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

/*
 * Far above memory.high the kernel sleeps at each few pages, and populating keeps the lock, to read.
 * A second thread that waits to write then shuts everyone out.
 */
struct target *stall_with_mmap_lock(struct target *target)
{
	struct target *writer = target_thread(target);

	MUST(REMOTE(target, prctl, PR_SET_THP_DISABLE, 1));
	target_map(target, SPARE, 32 * MIB, PROT_RW);
	cgroup_enter(target->pid);
	MUST(file_write(CGROUP "/memory.high", "256K"));
	target_post(target, NULL, SYS_madvise, ARGS(SPARE, 32 * MIB, MADV_POPULATE_WRITE));
	INSIST(EVENTUALLY(file_number(CGROUP "/memory.events", "high")));
	target_post(writer, NULL, SYS_munmap, ARGS(SPARE + GIB, PAGE));
	INSIST(EVENTUALLY(task_state(writer->pid) == 'D'));
	return writer;
}

void unstall_mmap_lock(struct target *target, struct target *writer)
{
	MUST(file_write(CGROUP "/memory.high", "max"));
	MUST(target_wait(target));
	MUST(target_wait(writer));
}

void oom_kill(struct target *target, __u64 address)
{
	cgroup_enter(target->pid);
	MUST(file_write(CGROUP "/memory.swap.max", "0"));
	MUST(file_write(CGROUP "/memory.max", "16M"));
	target_post(target, NULL, SYS_madvise, ARGS(address, 64 * MIB, MADV_POPULATE_WRITE));
	target_await_end(target);
}
