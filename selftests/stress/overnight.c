// SPDX-License-Identifier: GPL-2.0-only
/* An OOM kill is still there after a night's work, at full size and with the limits of 1 GiB. */
#include "hardship.h"
#include "suite.h"

#define JOB_MAPPINGS 280000
#define LATER_EXITS 1000

static __s64 run_short_children(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i++) {
		const pid_t child = MUST(fork());

		if (!child)
			_exit(0);
		MUST(waitpid(child, NULL, 0));
	}
	return 0;
}

TEST_F(nmt, an_oom_kill_outlives_two_huge_jobs_and_a_thousand_exits)
{
	struct target *shell = target_tracked(NMT_ATTACH_FOLLOW), *victim = target_clone(shell, 0);
	const __u64 evicted = device_stats().evicted_processes, store = 64 * MIB;

	supply_empty_tables();
	parameter_change("max_total_kb", 256 * MIB / KIB);
	parameter_change("max_process_kb", 128 * MIB / KIB);
	parameter_change("max_kept_kb", store / KIB);
	victim->site = 1;
	target_map(victim, SPARE, 64 * MIB, PROT_RW);
	oom_kill(victim, SPARE);

	for (int i = 0; i < 2; i++) {
		struct target *job = target_tracked(0);
		__u64 reserved;

		target_map_side_by_side(job, SPARE, JOB_MAPPINGS);
		reserved = file_number(text("/proc/%d/status", job->pid), "VmSize:");
		target_exit(job, 0);
		ASSERT_TRUE(EVENTUALLY(kept_bytes() <= store));
		EXPECT_EQ(reserved, process_by_id(job->id).reserved);
	}
	ASSERT_EQ(victim->id, id_of_pid(victim->pid));
	RUN(shell, run_short_children, LATER_EXITS);
	ASSERT_TRUE(EVENTUALLY(device_stats().kept_processes <=
			       file_number(PARAMETERS "max_kept", "")));
	EXPECT_LT(evicted + LATER_EXITS / 2, device_stats().evicted_processes);

	ASSERT_EQ(0, view_take(&victim->view, victim->id));
	EXPECT_EQ(NMT_STATE_OOM_KILLED, victim->view.process->state);
	ASSERT_FINE(view_unhealthy(&victim->view, 0));
	EXPECT_EQ(1, target_site_number(victim, view_region(&victim->view, SPARE)->commit_site));
}
