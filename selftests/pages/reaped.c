// SPDX-License-Identifier: GPL-2.0-only
/* The end of a process whose pages are taken before it gets to exit. */
#include "touched.h"

TEST_F(nmt, the_last_count_stands_if_the_pages_are_reaped_first)
{
	struct target *t = arena_target(32 * MIB, 0);

	touch_from(t, 1, 0, 32 * MIB);
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	/* The victim gets no CPU until its pages have gone. */
	pin_to_cpu(t->pid, 0);
	pin_to_cpu(0, 0);
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	MUST(kill(t->pid, SIGKILL));
	MUST(syscall(SYS_process_mrelease, t->pidfd, 0));
	MUST(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));
	target_await_end(t);
	MUST(view_take(&t->view, t->id));
	EXPECT_LT(0, t->view.head.last_count_age);
	EXPECT_NE(NMT_UNKNOWN, t->view.head.last_count_age);
	EXPECT_LT(28 * MIB, view_region(&t->view, SPARE)->resident);
	EXPECT_EQ(32 * MIB, touched_by(t, 1));
}
