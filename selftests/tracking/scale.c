// SPDX-License-Identifier: GPL-2.0-only
/* Many calls, many mappings and little CPU. NMT_RACE_CALLS and NMT_SEED set the race. */
#include "churn.h"
#include "suite.h"

#define PROGRESS_EVENTS 500000

TEST_F(nmt, four_threads_race_under_snapshots)
{
	const __u64 calls = env_number("NMT_RACE_CALLS", 100000);
	struct target *t = target_tracked(0);
	__u64 snapshots = 0, sequence = 0;

	supply_empty_tables();
	target_churn(t, env_number("NMT_SEED", 1), 4, calls);
	for (; t->box->busy; snapshots++) {
		const __u64 began = now_ms();

		ASSERT_EQ(0, view_take(&t->view, t->id));
		ASSERT_FINE(view_inconsistent(&t->view));
		ASSERT_FINE(view_unhealthy(&t->view, 0));
		ASSERT_LE(sequence, t->view.process->sequence);
		if (sequence / PROGRESS_EVENTS < t->view.process->sequence / PROGRESS_EVENTS)
			TH_LOG("%llu events so far", t->view.process->sequence);
		sequence = t->view.process->sequence;
		/* Leave most of the CPU to the race. */
		usleep(1000 * (20 + 4 * (now_ms() - began)));
	}
	ASSERT_EXACT(t);
	EXPECT_LT(1, snapshots);
	EXPECT_LT(calls / 2, t->view.process->sequence);
	TH_LOG("%llu calls, %llu events, %llu lost, %llu bytes repaired, %llu snapshots", calls,
	       t->view.process->sequence, t->view.process->lost_events,
	       t->view.process->repaired_bytes, snapshots);
}

/* Comparing after every few calls finds an error that a later call would have covered. */
TEST_F(nmt, every_step_of_a_random_walk_is_exact)
{
	struct target *t = target_tracked(0);

	for (__u64 step = 0; step < 100; step++) {
		target_churn(t, env_number("NMT_SEED", 1) * 1000 + step, 1, 10);
		target_wait(t);
		ASSERT_EXACT(t);
	}
}

TEST_F(nmt, attach_to_a_busy_process)
{
	struct target *t = target_start();

	for (int round = 0; round < 10; round++) {
		target_agitate(t);
		usleep(round * 2000);
		t->id = attach(t->pid, 0);
		target_calm(t);
		ASSERT_EXACT(t);
		MUST(TRY(DETACH, nmt_detach, .id = t->id));
	}
}

TEST_F(nmt, fork_while_other_threads_are_busy)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *forker = target_thread(t);

	target_agitate(t);
	for (int round = 0; round < 10; round++) {
		struct target *child = target_clone(forker, 0);

		ASSERT_EXACT(child);
		if (round % 2) {
			target_exec(child, "puppet");
			ASSERT_EXACT(child);
		}
		target_free(child);
	}
	target_calm(t);
	ASSERT_EXACT(t);
}

static __s64 stripe(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i += 2)
		MUST(mprotect((char *)SPARE + i * PAGE, PAGE, PROT_READ));
	return 0;
}

TEST_F(nmt, one_mprotect_changes_60000_mappings)
{
	const __u64 count = 60000;
	struct target *t = target_tracked(0);

	target_map(t, SPARE, count * PAGE, PROT_NONE);
	RUN(t, stripe, count);
	ASSERT_EXACT(t);
	ASSERT_LT(count, t->view.head.mappings);
	target_protect(t, SPARE, count * PAGE, PROT_RW);
	ASSERT_EXACT(t);
	target_unmap(t, SPARE, count * PAGE);
	ASSERT_EXACT(t);
}

/* Nothing else runs on its CPU, so the process must do the promoting itself. */
TEST_F(nmt, a_real_time_process_on_the_only_cpu)
{
	const struct sched_param priority = { .sched_priority = 10 };
	struct target *t;

	setting_change(SECOND_CPU, "0");
	t = target_tracked(0);
	MUST(sched_setscheduler(t->pid, SCHED_FIFO, &priority));
	target_scatter(t, SPARE, 4000);
	target_churn(t, 1, 2, 6000);
	target_wait(t);
	ASSERT_EXACT(t);
}
