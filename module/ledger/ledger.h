/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *ledger* is the model of one address space. It knows no task and no mm.
 *
 * An event becomes a *record* with a sequence number, and waits in *staging*. *Promotion* applies
 * records, strictly in order, to the *regions*: disjoint ranges that each have one reservation, one
 * protection, one tag, and the *sites* (call stacks) that reserved and committed them. *Blocks*
 * (malloc) take sequence numbers too but are applied at once, so they never queue. Regions and
 * blocks are charged to the *figures* of their sites and of the whole ledger. *Touches* (sampled
 * pages) have no numbers, and are applied at once.
 *
 * Any operation on any range is valid. When memory runs out the ledger forgets ranges rather than
 * invent them, and loses its *trust* until a check against the kernel's map has mended it.
 *
 * Every function in this folder that takes a ledger needs its lock and never drops it, unless its
 * comment says otherwise. Nothing is allocated under the lock: objects come from the *stock*.
 */
#ifndef NMT_LEDGER_LEDGER_H
#define NMT_LEDGER_LEDGER_H

#include "blocks.h"
#include "figures.h"
#include "regions.h"
#include "sites.h"
#include "staging.h"
#include "stock.h"
#include "tags.h"
#include "threads.h"
#include "touches.h"
#include "trust.h"

/* Steps of promotion, or objects freed or copied, in one hold of the lock. */
#define NMT_BATCH 256

struct nmt_event_ring;

struct nmt_ledger {
	raw_spinlock_t lock; /* guards every field but @account */
	bool closed; /* its address space has ended, and it takes no more events */
	struct nmt_stock stock;
	struct nmt_staging staging;
	struct nmt_regions regions;
	struct nmt_trust trust;
	u64 sequence; /* the last number taken */
	struct nmt_figure figures[NMT_FIGURES];
	struct nmt_peaks peaks;
	struct nmt_event_ring *ring; /* where transitions go, if anyone reads them */
	struct nmt_reader *reader; /* the snapshot that is being copied */
	u32 reader_number; /* rises with each reader */
	u32 degraded; /* NMT_DEGRADED_* */
	u64 lost_events;
	u64 repaired_bytes;
	struct nmt_account *account;
	struct nmt_sites sites;
	struct nmt_blocks blocks;
	struct nmt_touches touches;
	struct nmt_threads threads;
	struct nmt_tags tags;
};

#define nmt_ledger_lock(ledger) raw_spin_lock(&(ledger)->lock)
#define nmt_ledger_unlock(ledger) raw_spin_unlock(&(ledger)->lock)
#define nmt_ledger_assert_locked(ledger) lockdep_assert_held(&(ledger)->lock)

/* Call this before changing a region's field, so that a reader gets the region as it was. */
static inline void nmt_region_will_change(struct nmt_ledger *ledger, struct nmt_region *region)
{
	nmt_ledger_assert_locked(ledger);
	if (unlikely(ledger->reader))
		nmt_reader_take_region(ledger, region);
}

/* The slow path of nmt_ledger_lock_stocked(). */
void nmt_ledger_restock_and_lock(struct nmt_ledger *ledger, unsigned int needs, unsigned int how)
	__acquires(&ledger->lock);

/* Takes the lock, with what @needs names (NMT_NEED_*) in stock unless memory has run out. */
static __always_inline void nmt_ledger_lock_stocked(struct nmt_ledger *ledger, unsigned int needs,
						    unsigned int how) __acquires(&ledger->lock)
{
	nmt_ledger_lock(ledger);
	if (unlikely(nmt_stock_lacks(&ledger->stock, needs))) {
		nmt_ledger_unlock(ledger);
		nmt_ledger_restock_and_lock(ledger, needs, how);
	}
}

enum nmt_progress {
	NMT_PROMOTED, /* staging is empty */
	NMT_PAUSED, /* the steps that were allowed are spent */
	NMT_OUT_OF_STOCK,
	NMT_BLOCKED, /* the parent has not yet copied its regions */
	NMT_STUCK, /* nor have its ancestors, as far up as a space may help them */
};

/* Takes the lock and promotes a batch, restocking as needed. Returns with the lock held. */
enum nmt_progress nmt_ledger_lock_and_promote(struct nmt_ledger *ledger, unsigned int how)
	__acquires(&ledger->lock);

/* Returns the reasons why detail is missing, after clearing those that no longer hold. */
u32 nmt_ledger_review_degraded(struct nmt_ledger *ledger);

/* @ledger must be zeroed. It needs no lock. */
void nmt_ledger_init(struct nmt_ledger *ledger, struct nmt_account *account);

/* These three take the lock themselves, a batch at a time, and may sleep. */

/* Frees the stock, down to a little of each kind for an open ledger. */
void nmt_ledger_trim(struct nmt_ledger *ledger);
/* Frees the blocks and the stock of a closed ledger. The blocks' bytes stay in the figures. */
void nmt_ledger_shrink(struct nmt_ledger *ledger);
void nmt_ledger_destroy(struct nmt_ledger *ledger);

#endif /* NMT_LEDGER_LEDGER_H */
