// SPDX-License-Identifier: GPL-2.0
/* Promoting what the process has left staged, finishing stacks, repairing, and freeing spares. */
#include <linux/sched/mm.h>

#include "check.h"
#include "space_work.h"
#include "target/promotion.h"
#include "target/waiting_stacks.h"

#define MIN_REPAIR_DELAY (HZ / 4)
#define MAX_REPAIR_DELAY (8 * HZ)

/* Queues the record that a call leaves held when it fails half way, if the mmap lock is free. */
static void space_settle_held_record(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct mm_struct *mm = READ_ONCE(ledger->staging.held.op) ? nmt_space_mm(space) : NULL;

	if (!mm)
		return;
	if (down_read_trylock(&mm->mmap_lock)) {
		nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, NMT_ALLOC_SLEEP);
		nmt_staging_settle(ledger);
		nmt_ledger_unlock(ledger);
		up_read(&mm->mmap_lock);
	}
	mmput_async(mm);
}

static bool space_needs_check(struct nmt_space *space)
{
	bool exact;

	nmt_ledger_lock(&space->ledger);
	exact = nmt_trust_is_exact(&space->ledger.trust);
	nmt_ledger_unlock(&space->ledger);
	return !exact || nmt_code_view_staleness(&space->code);
}

/* Checks the space if it needs that and the time has come. Returns true once it needs none. */
static bool space_repair(struct nmt_space *space)
{
	if (!space_needs_check(space))
		return true;
	/* A space with no owner is a fork under way, whose mm the kernel may not have filled yet. */
	if (!READ_ONCE(space->owners) || time_before(jiffies, space->repair_at))
		return false;
	nmt_space_check(space);
	/* While the cause lasts each check is in vain, so they come ever further apart. */
	space->repair_delay =
		clamp_t(long, 2 * space->repair_delay, MIN_REPAIR_DELAY, MAX_REPAIR_DELAY);
	space->repair_at = jiffies + space->repair_delay;
	if (space_needs_check(space))
		return false;
	space->repair_delay = 0;
	return true;
}

/* The part that needs the mutex. Returns false if the worker has to come again. */
static bool space_maintain(struct nmt_space *space, bool closed)
{
	if (nmt_space_may_finish_stacks(space))
		nmt_space_finish_stacks(space);
	if (!closed) {
		nmt_ledger_trim(&space->ledger);
		return space_repair(space);
	}
	nmt_space_shrink(space);
	nmt_housekeeping_request(); /* its size as a last state is known now */
	return true;
}

void nmt_space_work(struct work_struct *work)
{
	struct nmt_space *space = container_of(to_delayed_work(work), struct nmt_space, work);
	struct nmt_ledger *ledger = &space->ledger;
	bool closed, stuck, done = false;

	space_settle_held_record(space);
	stuck = nmt_space_lock_and_promote(space, NMT_ALLOC_SLEEP) == NMT_STUCK;
	/* Whatever happens after this, a closing included, queues the work again. */
	space->work_queued = false;
	closed = ledger->closed;
	nmt_ledger_unlock(ledger);
	/* To wait here for a long line of ancestors would keep every worker from other processes. */
	if (!stuck)
		nmt_space_drain(space);
	if (!refcount_read(&space->refs))
		return;
	if (!stuck && mutex_trylock(&space->mutex)) {
		done = space_maintain(space, closed);
		mutex_unlock(&space->mutex);
	}
	nmt_ledger_lock(ledger);
	if (!done || ledger->staging.held.op)
		nmt_space_queue_work(space);
	nmt_ledger_unlock(ledger);
}
