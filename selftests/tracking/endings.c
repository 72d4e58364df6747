// SPDX-License-Identifier: GPL-2.0-only
/* The last state of a process, and the report on one that is stuck. */
#include "suite.h"

static struct target *grown_target(struct kernel_map *map)
{
	struct target *t = target_tracked(0);

	t->site = 1;
	target_map(t, SPARE, 64 * MIB, PROT_NONE);
	target_protect(t, SPARE, 8 * MIB, PROT_RW);
	target_touch(t, SPARE, 8 * MIB);
	kernel_map_read(map, t->pid);
	return t;
}

static const char *last_state_differs(struct target *t, const struct kernel_map *map)
{
	const char *fault;

	MUST(view_take(&t->view, t->id));
	fault = view_inconsistent(&t->view);
	fault = *fault ? fault : view_differs(&t->view, map);
	return *fault ? fault : view_unhealthy(&t->view, 0);
}

TEST_F(nmt, after_exit)
{
	struct kernel_map map;
	struct target *t = grown_target(&map);

	target_exit(t, 42);
	ASSERT_FINE(last_state_differs(t, &map));
	EXPECT_EQ(NMT_STATE_EXITED, t->view.process->state);
	EXPECT_EQ(W_EXITCODE(42, 0), t->view.process->exit_status);
	EXPECT_LE(t->view.process->started_at, t->view.process->ended_at);
	EXPECT_FALSE(t->view.head.flags & NMT_SNAPSHOT_RESIDENT);
	/* The kernel's counters lag by up to a batch for each CPU. */
	EXPECT_LE(7 * MIB, t->view.process->resident);
	EXPECT_GE(16 * MIB, t->view.process->resident);
	EXPECT_EQ(1, target_site_number(t, view_region(&t->view, SPARE)->commit_site));
	EXPECT_EQ(0, device_stats().live_processes);
	EXPECT_EQ(1, device_stats().kept_processes);

	ASSERT_EQ(0, TRY(DETACH, nmt_detach, .id = t->id));
	EXPECT_EQ(-ENOENT, view_take(&t->view, t->id));
	EXPECT_EQ(0, device_stats().kept_processes);
}

static __s64 crash(struct mailbox *box)
{
	return __atomic_load_n((char *)box->args[0], __ATOMIC_RELAXED);
}

TEST_F(nmt, after_a_crash_in_one_of_its_threads)
{
	struct target *t = target_tracked(0), *thread = target_thread(t);
	struct kernel_map map;

	target_map(t, SPARE, PAGE, PROT_NONE);
	kernel_map_read(&map, t->pid);
	target_post(thread, crash, 0, ARGS(SPARE));
	target_await_end(t);
	ASSERT_FINE(last_state_differs(t, &map));
	EXPECT_EQ(NMT_STATE_EXITED, t->view.process->state);
	EXPECT_EQ(SIGSEGV, WTERMSIG(t->view.process->exit_status));
	ASSERT_NE(NULL, view_thread(&t->view, thread->pid));
	EXPECT_EQ(0, view_thread(&t->view, thread->pid)->flags);
}

TEST_F(nmt, sigkill_is_not_an_oom_kill)
{
	struct kernel_map map;
	struct target *t = grown_target(&map);

	target_kill(t);
	ASSERT_FINE(last_state_differs(t, &map));
	EXPECT_EQ(NMT_STATE_EXITED, t->view.process->state);
	EXPECT_EQ(SIGKILL, t->view.process->exit_status);
}

static void oom_kill(struct target *t)
{
	cgroup_enter(t->pid);
	MUST(file_write(CGROUP "/memory.max", "16M"));
	target_post(t, NULL, SYS_madvise, ARGS(SPARE, 64 * MIB, MADV_POPULATE_WRITE));
	target_await_end(t);
}

TEST_F(nmt, after_a_cgroup_oom_kill)
{
	struct target *t = target_tracked(0);
	struct kernel_map map;

	target_thread(t);
	t->site = 1;
	target_map(t, SPARE, 64 * MIB, PROT_RW);
	kernel_map_read(&map, t->pid);
	oom_kill(t);
	MUST(waitpid(t->pid, NULL, 0));
	ASSERT_TRUE(EVENTUALLY(!rmdir(CGROUP)));
	ASSERT_EQ(t->id, id_of_pid(t->pid));
	ASSERT_FINE(last_state_differs(t, &map));
	EXPECT_EQ(NMT_STATE_OOM_KILLED, t->view.process->state);
	EXPECT_EQ(SIGKILL, t->view.process->exit_status);
	EXPECT_LE(12 * MIB, t->view.process->resident);
	EXPECT_STREQ(CGROUP_NAME, view_string(&t->view, t->view.head.cgroup));
	EXPECT_EQ(1, target_site_number(t, view_region(&t->view, SPARE)->commit_site));
}

static __s64 fork_briefly(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i++) {
		pid_t pid = MUST(fork());

		if (!pid)
			_exit(i % 2);
		MUST(waitpid(pid, NULL, 0));
	}
	return 0;
}

TEST_F(nmt, a_storm_of_children_spares_the_ones_that_matter)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *attached = target_tracked(0);
	struct target *victim = target_clone(t, 0), *crashed = target_clone(t, 0);

	parameter_change("max_kept", 8);
	target_map(victim, SPARE, 64 * MIB, PROT_RW);
	oom_kill(victim);
	target_post(crashed, crash, 0, ARGS(SPARE));
	target_await_end(crashed);
	target_exit(attached, 0);
	RUN(t, fork_briefly, 60);
	EXPECT_TRUE(EVENTUALLY(device_stats().kept_processes <= 8));
	EXPECT_EQ(NMT_STATE_OOM_KILLED, process_by_id(victim->id).state);
	EXPECT_EQ(SIGSEGV, WTERMSIG(process_by_id(crashed->id).exit_status));
	EXPECT_EQ(NMT_STATE_EXITED, process_by_id(attached->id).state);
	ASSERT_EXACT(t);
}

TEST_F(nmt, while_another_task_still_uses_the_address_space)
{
	struct target *t = target_tracked(0), *sharer = target_clone(t, CLONE_VM);

	target_exit(t, 6);
	target_exit(sharer, 7);
	EXPECT_EQ(NMT_STATE_EXITED, process_by_id(t->id).state);
	EXPECT_EQ(W_EXITCODE(6, 0), process_by_id(t->id).exit_status);
}

static void run_first_on_cpu_0(pid_t pid)
{
	pin_to_cpu(pid, 0);
	MUST(sched_setscheduler(pid, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }));
}

/* The attach gets the CPU only while the test and the target sleep. */
static pid_t begin_attach(struct target *t)
{
	pid_t attacher;

	run_first_on_cpu_0(t->pid);
	run_first_on_cpu_0(0);
	attacher = MUST(fork());
	if (!attacher)
		_exit(!attach(t->pid, 0));
	while (!(t->id = id_of_pid(t->pid)) || process_by_id(t->id).resident == NMT_UNKNOWN)
		usleep(500);
	return attacher;
}

static void kill_in_mid_attach(struct target *t)
{
	begin_attach(t);
	target_kill(t);
	MUST(view_take(&t->view, t->id));
}

static bool report_doubts_committed(const struct target *t)
{
	FILE *output = popen(text("nmtctl snapshot --pid %d --format json", t->pid), "r");
	char *report = NULL;

	INSIST(output && getdelim(&report, &(size_t){ 0 }, '\0', output) > 0 && !pclose(output));
	return strstr(report, "committed is only that of the known regions");
}

TEST_F(nmt, in_the_middle_of_an_attach)
{
	struct target *t = target_start();
	__u64 reserved;

	target_scatter(t, SPARE, 10000);
	reserved = file_number(text("/proc/%d/status", t->pid), "VmSize:");
	kill_in_mid_attach(t);
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_EQ(NMT_DEGRADED_UNREAD, t->view.process->degraded);
	EXPECT_EQ(reserved, t->view.process->reserved);
	EXPECT_LT(10000 * PAGE, t->view.process->committed);
	EXPECT_GE(reserved, t->view.process->committed);
	EXPECT_GT(10000, VIEW_COUNT(&t->view, REGIONS));
	EXPECT_FALSE(report_doubts_committed(t));
}

TEST_F(nmt, in_mid_attach_with_too_many_mappings_to_count)
{
	struct target *t = target_start();
	__u64 reserved;

	setting_change("/proc/sys/vm/max_map_count", "70000");
	target_scatter(t, SPARE, 65536);
	reserved = file_number(text("/proc/%d/status", t->pid), "VmSize:");
	kill_in_mid_attach(t);
	EXPECT_EQ(NMT_DEGRADED_UNREAD, t->view.process->degraded);
	EXPECT_EQ(reserved, t->view.process->reserved);
	EXPECT_EQ(NMT_UNKNOWN, t->view.process->committed);
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_TRUE(report_doubts_committed(t));
}

/* Keeps ordinary tasks off CPU 1 for most of a second, or until it is killed. */
static pid_t occupy_cpu_1(void)
{
	const pid_t hog = MUST(fork());

	if (!hog)
		for (;;)
			;
	pin_to_cpu(hog, 1);
	MUST(sched_setscheduler(hog, SCHED_FIFO, &(struct sched_param){ 1 }));
	return hog;
}

static struct target *target_with_aio(void)
{
	struct target *t = target_start();

	MUST(REMOTE(t, io_setup, 1, target_map(t, 0, PAGE, PROT_RW)));
	return t;
}

/*
 * To free an AIO context, exec sleeps for an RCU grace period, after the old mm has lost its last
 * user and before it is torn down. It is made to wake on CPU 1.
 */
static void stall_in_exec(struct target *t)
{
	const __u64 size = file_number(text("/proc/%d/statm", t->pid), "");

	target_post_exec(t, "puppet");
	while (file_number(text("/proc/%d/statm", t->pid), "") == size)
		usleep(200);
	MUST(sched_setscheduler(t->pid, SCHED_OTHER, &(struct sched_param){}));
	pin_to_cpu(t->pid, 1);
}

/* The worker may take over from the killed attach before the exec: hence several rounds. */
TEST_F(nmt, by_exec_in_the_middle_of_an_attach)
{
	for (int round = 0; round < 6; round++) {
		struct target *t = target_with_aio();
		pid_t attacher, hog;

		target_scatter(t, SPARE, 10000);
		attacher = begin_attach(t);
		MUST(kill(attacher, SIGKILL));
		MUST(waitpid(attacher, NULL, 0));
		hog = occupy_cpu_1();
		stall_in_exec(t);
		MUST(view_take(&t->view, t->id));
		MUST(kill(hog, SIGKILL));
		ASSERT_FINE(view_inconsistent(&t->view));
		if (t->view.process->degraded & NMT_DEGRADED_UNREAD)
			break;
		target_free(t);
	}
}

TEST_F(nmt, by_a_detach_before_the_attach_has_a_map)
{
	struct target *t = target_with_aio();
	pid_t hog, attacher;
	int status;

	run_first_on_cpu_0(t->pid);
	run_first_on_cpu_0(0);
	/* Arming the hooks needs both CPUs. */
	attach(getpid(), 0);
	hog = occupy_cpu_1();
	stall_in_exec(t);
	attacher = MUST(fork());
	if (!attacher)
		_exit(-TRY(ATTACH, nmt_attach, .pid = t->pid));
	INSIST(EVENTUALLY(!TRY(DETACH, nmt_detach, .id = id_of_pid(t->pid)) ||
			  task_state(attacher) == 'Z'));
	MUST(kill(hog, SIGKILL));
	MUST(waitpid(attacher, &status, 0));
	EXPECT_EQ(0, status);
}

/*
 * Far above memory.high the kernel sleeps at each few pages, and populating keeps the lock, to read.
 * A second thread that waits to write then shuts everyone out.
 */
static struct target *stall_with_mmap_lock(struct target *t)
{
	struct target *writer = target_thread(t);

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
	target_map(t, SPARE, 32 * MIB, PROT_RW);
	cgroup_enter(t->pid);
	MUST(file_write(CGROUP "/memory.high", "256K"));
	target_post(t, NULL, SYS_madvise, ARGS(SPARE, 32 * MIB, MADV_POPULATE_WRITE));
	INSIST(EVENTUALLY(file_number(CGROUP "/memory.events", "high")));
	target_post(writer, NULL, SYS_munmap, ARGS(SPARE + GIB, PAGE));
	INSIST(EVENTUALLY(task_state(writer->pid) == 'D'));
	return writer;
}

static void release(struct target *t, struct target *writer)
{
	MUST(file_write(CGROUP "/memory.high", "max"));
	MUST(target_wait(t));
	MUST(target_wait(writer));
}

TEST_F(nmt, a_stuck_process_gets_an_unchecked_report)
{
	struct target *t = target_tracked(0), *writer = stall_with_mmap_lock(t);

	ASSERT_EQ(0, view_take(&t->view, t->id));
	ASSERT_TRUE(t->box->busy);
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_EQ(NMT_DEGRADED_UNCHECKED, t->view.process->degraded);
	EXPECT_FALSE(t->view.head.flags & NMT_SNAPSHOT_RESIDENT);
	EXPECT_EQ(file_number(text("/proc/%d/status", t->pid), "VmSize:"),
		  t->view.process->reserved);
	release(t, writer);
	ASSERT_EXACT(t);
}

TEST_F(nmt, attaching_to_a_stuck_process_does_not_hang)
{
	struct target *t = target_start(), *writer = stall_with_mmap_lock(t);

	t->id = attach(t->pid, 0);
	ASSERT_EQ(0, view_take(&t->view, t->id));
	EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_UNCHECKED);
	EXPECT_EQ(file_number(text("/proc/%d/status", t->pid), "VmSize:"),
		  t->view.process->reserved);
	ASSERT_TRUE(t->box->busy);
	release(t, writer);
	ASSERT_EXACT(t);
}
