/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *origin* of an event is the site of the task that caused it. A source walks the stack without
 * the ledger's lock, so that a process's threads do not queue behind one walk, and takes the lock
 * only to find the site and to record the event.
 */
#ifndef NMT_SOURCE_ORIGIN_H
#define NMT_SOURCE_ORIGIN_H

#include "target/space.h"

struct nmt_site *nmt_origin_walk_and_lock(struct nmt_space *space, enum nmt_item item)
	__acquires(&space->ledger.lock);

/*
 * Returns the site of the calling task, which must run in @space, with a user added. It returns
 * with the ledger's lock held and @item in stock, and the caller must then see whether the ledger
 * has closed. Needs rcu_read_lock().
 */
static __always_inline struct nmt_site *nmt_origin_lock(struct nmt_space *space, enum nmt_item item)
	__acquires(&space->ledger.lock)
{
	struct nmt_ledger *ledger = &space->ledger;

	if (READ_ONCE(space->level) == NMT_LEVEL_DETAIL ||
	    unlikely(READ_ONCE(ledger->threads.tagged)))
		return nmt_origin_walk_and_lock(space, item);
	nmt_ledger_lock_stocked(ledger, BIT(item), 0);
	return nmt_site_builtin(&ledger->sites, NMT_SITE_SUMMARY);
}

int nmt_origin_init(void);
void nmt_origin_exit(void);

#endif /* NMT_SOURCE_ORIGIN_H */
