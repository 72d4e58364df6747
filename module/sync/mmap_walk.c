// SPDX-License-Identifier: GPL-2.0
/*
 * nmt never waits for the mmap write lock, because a queued writer would block the process's own
 * faults behind any reader that is stuck. A queued reader blocks nobody.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "mmap_walk.h"
#include "target/promotion.h"

#define DRAIN_BATCHES 16
#define MAX_REFUSALS 8

int nmt_mmap_walk(struct nmt_space *space, nmt_mmap_step_fn *step, void *context)
{
	int result;

	/* The mm is let go between steps, so that a dying process gives its memory back at once. */
	do {
		struct mm_struct *mm;

		nmt_space_drain(space);
		mm = nmt_space_mm(space);
		if (!mm)
			return -ESRCH;
		result = fatal_signal_pending(current) ? -ERESTARTSYS :
							 nmt_down_read_timeout(&mm->mmap_lock);
		if (!result) {
			result = step(mm, context);
			up_read(&mm->mmap_lock);
		}
		mmput_async(mm);
		cond_resched();
	} while (result == NMT_STEP_MORE);
	return result;
}

int nmt_mmap_step_lock_drained(struct nmt_space *space, unsigned int *refusals)
	__acquires(&space->ledger.lock)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;
	struct nmt_ledger *ledger = &space->ledger;
	unsigned int batches;

	/* Tags and discards can join the queue even under the mmap lock, and keep it from emptying. */
	for (batches = 1;; batches++) {
		if (READ_ONCE(ledger->staging.held.op)) {
			nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, NMT_ALLOC_SLEEP);
			nmt_staging_settle(ledger);
			nmt_ledger_unlock(ledger);
		}
		if (nmt_space_lock_and_promote(space, NMT_ALLOC_SLEEP) == NMT_PROMOTED &&
		    !ledger->staging.held.op) {
			*refusals = 0;
			return 0;
		}
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		if (batches == DRAIN_BATCHES && *refusals < MAX_REFUSALS) {
			++*refusals;
			return NMT_STEP_MORE;
		}
		nmt_ledger_unlock(ledger);
		cond_resched();
	}
}
