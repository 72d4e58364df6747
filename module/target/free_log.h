/* SPDX-License-Identifier: GPL-2.0 */
/* The page in which a sampler or an interposer lists the blocks that it frees without a call. */
#ifndef NMT_TARGET_FREE_LOG_H
#define NMT_TARGET_FREE_LOG_H

#include "space.h"

/* Pins the calling task's page at @address as the log of @space, which is its own. May sleep. */
int nmt_free_log_start(struct nmt_space *space, unsigned long address);
/* The same for the page of its sampler. It never waits for anything that the process serves. */
int nmt_free_log_start_in_sampler(struct nmt_space *space);
/* Unpins the page once the space is closed. May sleep. */
void nmt_free_log_release(struct nmt_space *space);

/* The rest need the ledger's lock. */

/* As the space closes: applies the log, and leaves the process no vacant slot. */
void nmt_free_log_stop(struct nmt_space *space);
void nmt_free_log_apply(struct nmt_space *space);

/* Whether the log is a sampler's, and that has seen a call pass which it could not record. */
static inline bool nmt_free_log_tells_of_misses(const struct nmt_space *space)
{
	const struct nmt_sampler_page *page = (const struct nmt_sampler_page *)space->free_log;

	return page && space->malloc.is_redirected && !space->ledger.closed &&
	       READ_ONCE(page->missed);
}

/* Applies the log if it has anything. This comes before a block is recorded or read. */
static inline void nmt_free_log_drain(struct nmt_space *space)
{
	const struct nmt_free_log *log = space->free_log;

	if (log && READ_ONCE(log->ready) && !space->ledger.closed)
		nmt_free_log_apply(space);
}

#endif /* NMT_TARGET_FREE_LOG_H */
