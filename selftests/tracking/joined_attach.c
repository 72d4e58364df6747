// SPDX-License-Identifier: GPL-2.0-only
/* Two attaches that wait for one exec, of which the first is killed. */
#include "hardship.h"
#include "suite.h"

static __s64 attach_to(struct mailbox *box)
{
	struct nmt_attach request = { .pid = box->args[0] };

	MUST(device_open());
	return ASK(ATTACH, &request) ?: (__s64)request.id;
}

/* Returns whether the attach has come to wait, which it does for the exec. */
static bool begin_waiting_attach(struct target *attacher, const struct target *t)
{
	target_post(attacher, attach_to, 0, ARGS(t->pid));
	while (attacher->box->busy && (task_state(attacher->pid) != 'S' || !id_of_pid(t->pid)))
		usleep(500);
	return attacher->box->busy;
}

/* The exec may get its CPU back too early: hence several rounds. */
TEST_F(nmt, a_failed_attach_leaves_the_process_to_one_that_has_joined_it)
{
	bool both_waited = false;

	run_first_on_cpu(0, 0);
	/* Arming the hooks needs both CPUs. */
	attach(getpid(), 0);
	for (int round = 0; !both_waited; round++) {
		struct target *t = target_with_aio(), *first = target_start(),
			      *second = target_start();
		pid_t hog;

		ASSERT_GT(10, round);
		run_first_on_cpu(t->pid, 0);
		hog = occupy_cpu(1);
		stall_in_exec(t);
		both_waited = begin_waiting_attach(first, t) && begin_waiting_attach(second, t);
		target_kill(first);
		both_waited &= second->box->busy;
		MUST(kill(hog, SIGKILL));
		MUST(target_wait(t));
		if (!both_waited)
			continue;
		t->id = MUST(target_wait(second));
		ASSERT_EQ(t->id, id_of_pid(t->pid));
		ASSERT_EXACT(t);
	}
}
