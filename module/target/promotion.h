/* SPDX-License-Identifier: GPL-2.0 */
/* Who promotes a space's records: its worker, a reader, or the process itself. */
#ifndef NMT_TARGET_PROMOTION_H
#define NMT_TARGET_PROMOTION_H

#include "space.h"

/*
 * Promotes a batch, or helps the parent that the space is waiting for. It takes the ledger's lock,
 * and returns with it held.
 */
enum nmt_progress nmt_space_lock_and_promote(struct nmt_space *space, unsigned int how)
	__acquires(&space->ledger.lock);

/* These three are called without the lock. */
void nmt_space_promote(struct nmt_space *space, unsigned int how);
/* Promotes all that is staged now, unless the caller is killed. May sleep. */
void nmt_space_drain(struct nmt_space *space);
/* For a space that a process is about to leave: saves its counters, and brings its ring up to date. */
void nmt_space_wind_up(struct nmt_space *space);

/* Ends an event: drops the ledger's lock, and sees to it that what was staged gets promoted. */
static __always_inline void nmt_space_unlock_after_event(struct nmt_space *space)
	__releases(&space->ledger.lock)
{
	struct nmt_ledger *ledger = &space->ledger;
	const bool due = ledger->staging.count >= NMT_BACKLOG ||
			 (ledger->ring && ledger->staging.count);

	nmt_space_queue_work(space);
	nmt_ledger_unlock(ledger);
	if (unlikely(due))
		nmt_space_promote(space, 0);
}

#endif /* NMT_TARGET_PROMOTION_H */
