// SPDX-License-Identifier: GPL-2.0
/* The walks go on outside the ledger's lock. Only the mutex's holder changes a used site's stack. */
#include "binaries.h"
#include "unwind/stack.h"
#include "waiting_stacks.h"

bool nmt_space_may_finish_stacks(const struct nmt_space *space)
{
	return READ_ONCE(space->ledger.sites.waiting) &&
	       READ_ONCE(space->tables_seen) != nmt_tables_loaded();
}

/* Finishes @site if its tables have come, and drops the caller's use of it. */
static void waiting_site_finish(struct nmt_space *space, struct nmt_site *site)
{
	struct nmt_ledger *ledger = &space->ledger;
	const size_t size = nmt_stack_room(site->stack) * sizeof(u64);
	struct nmt_trace trace = {
		.frames = nmt_alloc(ledger->account, size, NMT_FOR_EXCHANGE | NMT_ALLOC_SLEEP),
	};
	struct nmt_stack *finished = NULL;
	bool starved = !trace.frames;

	if (!starved && nmt_stack_resume(site->stack, &trace)) {
		/* A waiting stack that is shared, as with a child, is not freed in exchange. */
		const bool shared = refcount_read(&site->stack->refs) > 1;

		finished =
			nmt_stack_new(ledger->account, &trace, NULL,
				      (shared ? NMT_FOR_MAP : NMT_FOR_EXCHANGE) | NMT_ALLOC_SLEEP);
		starved = !finished;
	}
	if (trace.frames)
		nmt_free(ledger->account, trace.frames, size);
	/* This has the worker try again. */
	if (starved)
		WRITE_ONCE(space->tables_seen, nmt_tables_loaded() - 1);
	nmt_ledger_lock(ledger);
	if (finished)
		nmt_site_finish(ledger, site, finished);
	nmt_site_put(ledger, site);
	nmt_ledger_unlock(ledger);
}

void nmt_space_finish_stacks(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_site_cursor cursor = {};
	/* A finished site may come up again further on, and the process may add any number. */
	unsigned int left = 2 * READ_ONCE(ledger->sites.count);

	lockdep_assert_held(&space->mutex);
	WRITE_ONCE(space->tables_seen, nmt_tables_loaded());
	while (READ_ONCE(ledger->sites.waiting) && left--) {
		struct nmt_site *site;
		bool waiting;

		nmt_ledger_lock(ledger);
		site = nmt_sites_next(ledger, &cursor);
		waiting = site && site->stack->rest;
		if (waiting)
			nmt_site_use(&ledger->sites, site);
		nmt_ledger_unlock(ledger);
		if (!site)
			break;
		if (waiting)
			waiting_site_finish(space, site);
		cond_resched();
	}
}
