// SPDX-License-Identifier: GPL-2.0-only
/* What the worker does for a space, shortly after its last event. */
#include <linux/sched/mm.h>

#include "check.h"
#include "objects.h"
#include "stack.h"
#include "work.h"

#define POOL_IDLE 64
#define MAX_REPAIR_DELAY (8 * HZ)

/* A call that failed half way leaves a record held. Returns false to be tried again. */
static bool settle(struct nmt_space *space)
{
	struct mm_struct *mm = READ_ONCE(space->map.staging.held.op) ? nmt_space_mm(space) : NULL;
	bool locked = mm && down_read_trylock(&mm->mmap_lock);

	if (locked) {
		nmt_space_lock(space, NMT_ALLOC_SLEEP);
		nmt_staging_settle(&space->map);
		raw_spin_unlock(&space->lock);
		up_read(&mm->mmap_lock);
	}
	if (mm)
		mmput_async(mm);
	return locked || !mm;
}

static void trim(struct nmt_space *space)
{
	struct nmt_pool *pool = &space->map.pool, spare = {};

	while (READ_ONCE(pool->count) > POOL_IDLE) {
		raw_spin_lock(&space->lock);
		if (pool->count > POOL_IDLE)
			nmt_pool_move(pool, &spare, min(pool->count - POOL_IDLE, 4U * NMT_BATCH));
		raw_spin_unlock(&space->lock);
		if (spare.count < 4 * NMT_BATCH)
			break;
		nmt_pool_empty(&spare, space->map.account);
		cond_resched();
	}
	nmt_pool_empty(&spare, space->map.account);
}

static bool needs_check(const struct nmt_space *space)
{
	return READ_ONCE(space->map.dirty) || READ_ONCE(space->raises) ||
	       READ_ONCE(space->map.imported_to) != NMT_ADDRESS_MAX;
}

/*
 * While the cause lasts each check is in vain, so they come ever further apart. A space with no
 * owner is a fork under way, whose mm the kernel may not have filled yet.
 */
static bool repair(struct nmt_space *space)
{
	if (needs_check(space) && READ_ONCE(space->owners) &&
	    time_after_eq(jiffies, space->repair_at)) {
		nmt_check(space);
		space->repair_delay =
			clamp_t(long, 2 * space->repair_delay, HZ / 4, MAX_REPAIR_DELAY);
		space->repair_at = jiffies + space->repair_delay;
		if (!needs_check(space))
			space->repair_delay = 0;
	}
	return !needs_check(space);
}

static bool tidy(struct nmt_space *space)
{
	if (space->tables_seen != nmt_tables_loaded())
		nmt_stacks_finish(space);
	if (!READ_ONCE(space->closed)) {
		trim(space);
		return repair(space);
	}
	nmt_space_shrink(space);
	nmt_chores_request(); /* its size as a last state is known now */
	return true;
}

void nmt_space_upkeep(struct work_struct *work)
{
	struct nmt_space *space = container_of(to_delayed_work(work), struct nmt_space, work);
	bool done;

	if (!refcount_read(&space->refs))
		return;
	done = settle(space);
	raw_spin_lock(&space->lock);
	space->kicked = false;
	nmt_space_drain(space);
	done &= !space->map.staging.held.op;
	raw_spin_unlock(&space->lock);
	if (mutex_trylock(&space->mutex)) {
		done &= tidy(space);
		mutex_unlock(&space->mutex);
	} else {
		done = false;
	}
	if (done)
		return;
	raw_spin_lock(&space->lock);
	nmt_space_kick(space);
	raw_spin_unlock(&space->lock);
}
