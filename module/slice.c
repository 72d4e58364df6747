// SPDX-License-Identifier: GPL-2.0-only
/*
 * nmt never waits for the mmap write lock: a queued writer would block the process's own faults
 * behind any reader that is stuck. A queued reader blocks nobody.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "slice.h"

#define DRAIN_BATCHES 16
#define MAX_REFUSALS 8

struct alarm_clock {
	struct delayed_work work;
	struct task_struct *task;
	bool rang;
};

/* Ends an interruptible sleep the way that task work does, with no signal. */
static void ring(struct work_struct *work)
{
	struct alarm_clock *clock = container_of(to_delayed_work(work), struct alarm_clock, work);

	clock->rang = true;
	set_tsk_thread_flag(clock->task, TIF_NOTIFY_SIGNAL);
	wake_up_process(clock->task);
}

/* Polling with a trylock would starve behind a process whose threads keep the lock busy. */
int nmt_down_read_timeout(struct rw_semaphore *sem)
{
	struct alarm_clock clock = { .task = current };
	int error;

	if (down_read_trylock(sem))
		return 0;
	INIT_DELAYED_WORK_ONSTACK(&clock.work, ring);
	schedule_delayed_work(&clock.work, NMT_PATIENCE);
	error = down_read_interruptible(sem);
	cancel_delayed_work_sync(&clock.work);
	destroy_delayed_work_on_stack(&clock.work);
	/* Real task work still runs on the way back to user space, if only it is asked for. */
	if (clock.rang) {
		clear_notify_signal();
		if (!(current->flags & PF_KTHREAD))
			set_thread_flag(TIF_NOTIFY_RESUME);
	}
	if (error)
		return clock.rang ? -ETIMEDOUT : -ERESTARTSYS;
	return 0;
}

/* The mm is let go between slices, so that a dying process gives its memory back at once. */
int nmt_slices(struct nmt_space *space, nmt_slice_fn *slice, void *context)
{
	int result;

	do {
		struct mm_struct *mm;

		raw_spin_lock(&space->lock);
		nmt_space_drain(space);
		raw_spin_unlock(&space->lock);
		mm = nmt_space_mm(space);
		if (!mm)
			return -ESRCH;
		result = fatal_signal_pending(current) ? -ERESTARTSYS :
							 nmt_down_read_timeout(&mm->mmap_lock);
		if (!result) {
			result = slice(mm, context);
			up_read(&mm->mmap_lock);
		}
		mmput_async(mm);
		cond_resched();
	} while (result == NMT_SLICE_MORE);
	return result;
}

/* Tags and discards can join the queue even under the mmap lock, and so keep it from emptying. */
int nmt_slice_drain(struct nmt_space *space, unsigned int *refusals) __must_hold(&space->lock)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;
	unsigned int i;

	for (i = 0; i < DRAIN_BATCHES || *refusals == MAX_REFUSALS; i++) {
		nmt_staging_settle(&space->map);
		if (nmt_space_promote(space, NMT_ALLOC_SLEEP) == NMT_PROMOTED) {
			*refusals = 0;
			return 0;
		}
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		raw_spin_unlock(&space->lock);
		cond_resched();
		raw_spin_lock(&space->lock);
	}
	++*refusals;
	return NMT_SLICE_MORE;
}
