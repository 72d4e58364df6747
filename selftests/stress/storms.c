// SPDX-License-Identifier: GPL-2.0-only
/* Tracking while everything around it changes. */
#include "churn.h"
#include "storm.h"
#include "suite.h"

TEST_F(nmt, load_and_unload_under_mmap_fork_exec_and_kill)
{
	STORM_START(&mapping, &spawning, &snapshotting, &browsing);
	for (int i = 0; i < 2; i++) {
		storm_blow(200, 2);
		storm_reload();
	}
	storm_blow(200, 2);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, attach_and_detach_race_exec_and_exit)
{
	STORM_START(&spawning, &attaching, &pouncing, &pouncing);
	storm_blow(2500, 5);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, several_readers_of_dying_processes)
{
	STORM_START(&mapping, &spawning, &snapshotting, &snapshotting, &browsing, &checking);
	storm_blow(2000, 3);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, events_race_the_readers_teardown)
{
	STORM_START(&mapping, &spawning, &listening, &listening, &attaching);
	storm_blow(1500, 3);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, nmtctl_is_killed_in_mid_command)
{
	STORM_START(&mapping, &killing_nmtctl, &killing_nmtctl);
	storm_blow(2000, 8);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, the_function_tracer_and_perf_share_the_hooks)
{
	STORM_START(&mapping, &spawning, &tracing, &profiling, &checking);
	storm_blow(0, 2);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, a_cpu_comes_and_goes)
{
	setting_change(SECOND_CPU, "1");
	STORM_START(&mapping, &spawning, &hotplugging, &snapshotting);
	storm_blow(0, 2);
	ASSERT_FINE(storm_stop());
}

TEST_F(nmt, pages_and_stacks_go_to_swap)
{
	const __u64 before = file_number("/proc/vmstat", "pswpout");

	swap_enable();
	STORM_START(&mapping, &spawning, &swapping, &snapshotting);
	storm_blow(1500, 5);
	ASSERT_FINE(storm_stop());
	EXPECT_LT(before, file_number("/proc/vmstat", "pswpout"));
}

TEST_F(nmt, faults_race_fork_mremap_swap_compaction_detach_and_unload)
{
	swap_enable();
	STORM_START(&faulting, &faulting, &swapping, &compacting, &snapshotting, &attaching);
	storm_blow(1000, 2);
	storm_reload();
	storm_blow(1000, 2);
	ASSERT_FINE(storm_stop());
}
