// SPDX-License-Identifier: GPL-2.0
/* The life of a probe set, and its ties to spaces. */
#include <linux/slab.h>

#include "base/random.h"
#include "base/rwsem.h"
#include "probe_set.h"

static atomic64_t last_id;

void nmt_probe_set_init(struct nmt_probe_set *set, work_func_t remove)
{
	refcount_set(&set->users, 1);
	refcount_set(&set->refs, 1);
	set->id = atomic64_inc_return(&last_id);
	INIT_WORK(&set->removal, remove);
	init_completion(&set->removed);
}

static void probe_set_put(struct nmt_probe_set *set)
{
	if (refcount_dec_and_test(&set->refs))
		kvfree(set);
}

void nmt_probe_set_removed(struct nmt_probe_set *set)
{
	complete_all(&set->removed);
	probe_set_put(set);
}

struct nmt_probe_set *nmt_probe_set_use(struct nmt_probe_set *set)
{
	if (set)
		refcount_inc(&set->users);
	return set;
}

void nmt_probe_set_leave(struct nmt_probe_set *set)
{
	if (set && refcount_dec_and_test(&set->users))
		queue_work(nmt_workqueue, &set->removal);
}

void nmt_probe_set_leave_and_wait(struct nmt_probe_set *set)
{
	if (!set)
		return;
	refcount_inc(&set->refs);
	nmt_probe_set_leave(set);
	if (!refcount_read(&set->users))
		wait_for_completion_killable_timeout(&set->removed, NMT_PATIENCE);
	probe_set_put(set);
}

void nmt_probe_set_adopt(const struct nmt_probe_set *set, struct nmt_space *space)
{
	struct nmt_malloc_state *malloc = &space->malloc;

	nmt_ledger_assert_locked(&space->ledger);
	WRITE_ONCE(malloc->probe_id, set->id);
	WRITE_ONCE(malloc->sample_interval, set->sample_interval);
	malloc->source = NMT_MALLOC_PROBES;
	malloc->random = nmt_random();
	malloc->countdown = 0;
	malloc->interval_left = 0;
	space->ledger.degraded |= set->degraded;
}

void nmt_probe_set_disown(struct nmt_space *space, u64 set_id, u32 degraded)
{
	struct nmt_ledger *ledger = &space->ledger;

	nmt_ledger_lock(ledger);
	if (space->malloc.probe_id == set_id) {
		/* Blocks that were recorded meanwhile will never be seen freed, so the marks stay. */
		const bool has_blocks = ledger->figures[NMT_MALLOC].peak;

		WRITE_ONCE(space->malloc.probe_id, 0);
		WRITE_ONCE(space->malloc.sample_interval, 0);
		space->malloc.source = has_blocks ? NMT_MALLOC_CUSTOM : NMT_MALLOC_OFF;
		if (!has_blocks)
			ledger->degraded &= ~degraded;
	}
	nmt_ledger_unlock(ledger);
}
