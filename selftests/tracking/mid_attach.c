// SPDX-License-Identifier: GPL-2.0-only
/* An attach that an exit, an exec or a detach overtakes. */
#include "hardship.h"
#include "suite.h"

/* The attach gets the CPU only while the test and the target sleep. */
static pid_t begin_attach(struct target *t)
{
	pid_t attacher;

	run_first_on_cpu(t->pid, 0);
	run_first_on_cpu(0, 0);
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
		hog = occupy_cpu(1);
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

	run_first_on_cpu(t->pid, 0);
	run_first_on_cpu(0, 0);
	/* Arming the hooks needs both CPUs. */
	attach(getpid(), 0);
	hog = occupy_cpu(1);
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
