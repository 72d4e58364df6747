// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has no down_read() with a timeout. Polling with a trylock is no substitute, because it
 * starves behind a process whose threads keep the lock busy. So the wait is an interruptible one,
 * and a timer ends it in the way that task work does: by setting TIF_NOTIFY_SIGNAL, with no signal.
 */
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "rwsem.h"

struct rwsem_timeout {
	struct delayed_work work;
	struct task_struct *task;
	bool expired;
};

static void rwsem_timeout_fn(struct work_struct *work)
{
	struct rwsem_timeout *timeout =
		container_of(to_delayed_work(work), struct rwsem_timeout, work);

	timeout->expired = true;
	set_tsk_thread_flag(timeout->task, TIF_NOTIFY_SIGNAL);
	wake_up_process(timeout->task);
}

int nmt_down_read_timeout(struct rw_semaphore *sem)
{
	struct rwsem_timeout timeout = { .task = current };
	int error;

	if (down_read_trylock(sem))
		return 0;
	INIT_DELAYED_WORK_ONSTACK(&timeout.work, rwsem_timeout_fn);
	schedule_delayed_work(&timeout.work, NMT_PATIENCE);
	error = down_read_interruptible(sem);
	cancel_delayed_work_sync(&timeout.work);
	destroy_delayed_work_on_stack(&timeout.work);
	if (timeout.expired) {
		clear_notify_signal();
		/* That may have hidden real task work, which this runs on the way to user space. */
		if (!(current->flags & PF_KTHREAD))
			set_thread_flag(TIF_NOTIFY_RESUME);
	}
	if (error)
		return timeout.expired ? -ETIMEDOUT : -ERESTARTSYS;
	return 0;
}
