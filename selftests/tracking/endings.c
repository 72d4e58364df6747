// SPDX-License-Identifier: GPL-2.0-only
/* The last state of a process, and the report on one that is stuck. */
#include "hardship.h"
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

TEST_F(nmt, after_a_cgroup_oom_kill)
{
	struct target *t = target_tracked(0);
	struct kernel_map map;

	target_thread(t);
	t->site = 1;
	target_map(t, SPARE, 64 * MIB, PROT_RW);
	kernel_map_read(&map, t->pid);
	oom_kill(t, SPARE);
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
	oom_kill(victim, SPARE);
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
	unstall_mmap_lock(t, writer);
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
	unstall_mmap_lock(t, writer);
	ASSERT_EXACT(t);
}
