// SPDX-License-Identifier: GPL-2.0
/* The life of a ledger, and the operations that take its lock in order to restock or to pause. */
#include "promote.h"
#include "stage.h"

/* What an open ledger keeps in stock of each kind while nothing happens. */
#define IDLE_STOCK 32

void nmt_ledger_init(struct nmt_ledger *ledger, struct nmt_account *account)
{
	raw_spin_lock_init(&ledger->lock);
	ledger->account = account;
	ledger->stock.account = account;
	nmt_trust_init(&ledger->trust, NMT_ADDRESS_MAX);
	nmt_sites_init(&ledger->sites);
}

/* Allocates a batch of each of @needs, and then takes the lock to add them. */
static void ledger_fill_and_lock(struct nmt_ledger *ledger, unsigned int needs, unsigned int how)
	__acquires(&ledger->lock)
{
	struct nmt_stock fresh = { .account = ledger->account };

	nmt_stock_fill(&fresh, needs, how);
	nmt_ledger_lock(ledger);
	nmt_stock_merge(&ledger->stock, &fresh);
}

void nmt_ledger_restock_and_lock(struct nmt_ledger *ledger, unsigned int needs, unsigned int how)
	__acquires(&ledger->lock)
{
	unsigned int steps = NMT_BATCH;

	/* The counts change under the lock. A stale one costs a spare batch, or the second try below. */
	ledger_fill_and_lock(ledger, data_race(nmt_stock_lacks(&ledger->stock, needs)), how);
	/* Other threads may have taken what was there. This time, only a lack of memory leaves it low. */
	if (nmt_stock_lacks(&ledger->stock, needs)) {
		nmt_ledger_unlock(ledger);
		ledger_fill_and_lock(ledger, needs, how);
	}
	/* With no memory to be had, the records that are staged are the ones to reuse. */
	if (nmt_stock_lacks(&ledger->stock, needs & NMT_NEED_RECORDS))
		nmt_promote(ledger, &steps, true);
}

enum nmt_progress nmt_ledger_lock_and_promote(struct nmt_ledger *ledger, unsigned int how)
	__acquires(&ledger->lock)
{
	unsigned int steps = NMT_BATCH;
	enum nmt_progress progress;
	bool starved = false;

	nmt_ledger_lock(ledger);
	while ((progress = nmt_promote(ledger, &steps, starved)) == NMT_OUT_OF_STOCK) {
		const unsigned int needs = nmt_promote_needs(ledger->staging.first);

		nmt_ledger_unlock(ledger);
		nmt_ledger_restock_and_lock(ledger, needs, how);
		starved = nmt_stock_lacks(&ledger->stock, needs);
	}
	return progress;
}

u32 nmt_ledger_review_degraded(struct nmt_ledger *ledger)
{
	nmt_ledger_assert_locked(ledger);
	if (!ledger->degraded || ledger->closed)
		return ledger->degraded;
	if (nmt_trust_is_exact(&ledger->trust) &&
	    nmt_account_has_room(ledger->account, NMT_FOR_BLOCKS))
		ledger->degraded &= ~NMT_DEGRADED_MEMORY;
	if (nmt_sites_all_known(&ledger->sites))
		ledger->degraded &= ~NMT_DEGRADED_SITES;
	return ledger->degraded;
}

/* Calls @free_one under the lock until it returns false, pausing after each batch. */
static void ledger_free_all(struct nmt_ledger *ledger, bool (*free_one)(struct nmt_ledger *ledger))
{
	unsigned int freed;

	do {
		nmt_ledger_lock(ledger);
		for (freed = 0; freed < NMT_BATCH && free_one(ledger); freed++)
			;
		nmt_ledger_unlock(ledger);
		cond_resched();
	} while (freed == NMT_BATCH);
}

static bool ledger_free_spare(struct nmt_ledger *ledger)
{
	return nmt_stock_free_one(&ledger->stock, ledger->closed ? 0 : IDLE_STOCK);
}

void nmt_ledger_trim(struct nmt_ledger *ledger)
{
	ledger_free_all(ledger, ledger_free_spare);
}

void nmt_ledger_shrink(struct nmt_ledger *ledger)
{
	ledger_free_all(ledger, nmt_blocks_forget_one);
	nmt_ledger_trim(ledger);
}

/* Sites go last, since everything else refers to them. */
static bool ledger_free_content(struct nmt_ledger *ledger)
{
	struct nmt_record *record = ledger->staging.first;
	struct nmt_region *region;

	if (record) {
		/* To retire a fork that is half copied would free all of the copy in one step. */
		if (record->op == NMT_OP_FORK && record->start < record->end &&
		    READ_ONCE(record->fork_copy->abandoned))
			nmt_fork_copy_fill_step(ledger, record);
		else
			nmt_staging_retire(ledger);
		return true;
	}
	region = nmt_regions_find(&ledger->regions, 0);
	if (region) {
		nmt_region_erase(ledger, region);
		return true;
	}
	return nmt_blocks_forget_one(ledger) || nmt_touches_drop_one(ledger) ||
	       nmt_threads_drop_one(ledger) || nmt_sites_drop_one(ledger);
}

void nmt_ledger_destroy(struct nmt_ledger *ledger)
{
	nmt_ledger_lock(ledger);
	nmt_staging_settle(ledger);
	ledger->closed = true;
	nmt_ledger_unlock(ledger);
	ledger_free_all(ledger, ledger_free_content);
	nmt_ledger_trim(ledger);
	nmt_tags_destroy(&ledger->tags, ledger->account);
}
