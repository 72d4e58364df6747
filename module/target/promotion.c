// SPDX-License-Identifier: GPL-2.0
/* Promoting a space's records, and those of the ancestors whose regions it waits for. */
#include <linux/sched/signal.h>

#include "free_log.h"
#include "ledger/event_ring.h"
#include "promotion.h"

/* Generations of forks that may wait for one another before a child leaves it to the workers. */
#define MAX_ANCESTORS 16
/* More steps than this would only overwrite the ring's own entries. */
#define WIND_UP_BATCHES (2 * NMT_RING_EVENTS / NMT_BATCH)

/*
 * Promotes a batch of the nearest ancestor that is not itself waiting, and returns whether it found
 * one. Takes over the reference.
 */
static bool ancestor_help(struct nmt_space *ancestor, unsigned int how)
{
	unsigned int i;

	for (i = 0; ancestor && i < MAX_ANCESTORS; i++) {
		struct nmt_space *next = NULL;

		if (nmt_ledger_lock_and_promote(&ancestor->ledger, how) == NMT_BLOCKED)
			next = nmt_space_get(ancestor->parent);
		nmt_ledger_unlock(&ancestor->ledger);
		nmt_space_put(ancestor);
		ancestor = next;
	}
	nmt_space_put(ancestor);
	return !ancestor;
}

enum nmt_progress nmt_space_lock_and_promote(struct nmt_space *space, unsigned int how)
	__acquires(&space->ledger.lock)
{
	enum nmt_progress progress = nmt_ledger_lock_and_promote(&space->ledger, how);
	struct nmt_space *parent = space->parent;

	if (progress == NMT_BLOCKED) {
		nmt_space_get(parent);
		nmt_ledger_unlock(&space->ledger);
		if (!ancestor_help(parent, how))
			progress = NMT_STUCK;
		nmt_ledger_lock(&space->ledger);
	} else if (unlikely(parent)) {
		space->parent = NULL;
		nmt_space_put(parent);
	}
	return progress;
}

void nmt_space_promote(struct nmt_space *space, unsigned int how)
{
	nmt_space_lock_and_promote(space, how);
	nmt_ledger_unlock(&space->ledger);
}

void nmt_space_drain(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	bool done;
	u64 last;

	nmt_ledger_lock(ledger);
	last = ledger->sequence;
	nmt_free_log_drain(space);
	nmt_ledger_unlock(ledger);
	do {
		const enum nmt_progress progress =
			nmt_space_lock_and_promote(space, NMT_ALLOC_SLEEP);

		done = !ledger->staging.first || ledger->staging.first->sequence > last;
		nmt_ledger_unlock(ledger);
		if (progress == NMT_STUCK)
			schedule_timeout_killable(1);
		cond_resched();
	} while (!done && !fatal_signal_pending(current) && refcount_read(&space->refs));
}

void nmt_space_wind_up(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	unsigned int i;

	nmt_space_note_counters(space);
	for (i = 0; i < WIND_UP_BATCHES; i++) {
		if (!READ_ONCE(ledger->ring) || !READ_ONCE(ledger->staging.count))
			break;
		nmt_space_promote(space, 0);
	}
}
