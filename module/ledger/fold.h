/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a last state down to its totals, its categories and its largest sites. */
#ifndef NMT_LEDGER_FOLD_H
#define NMT_LEDGER_FOLD_H

#include "ledger.h"

/* Whether folding would free anything. Needs no lock. */
static inline bool nmt_ledger_can_fold(const struct nmt_ledger *ledger, u32 keep)
{
	return !(READ_ONCE(ledger->degraded) & NMT_DEGRADED_FOLDED) &&
	       (READ_ONCE(ledger->regions.count) > keep || READ_ONCE(ledger->sites.count) > keep);
}

/*
 * Keeps the @keep largest sites and regions, and the regions that hold threads' stacks. The rest is
 * folded, as NMT_FOLDED_START describes. The ledger must be closed, shrunk and promoted, and the
 * caller keeps readers out. It takes the lock itself, and may sleep.
 */
void nmt_ledger_fold(struct nmt_ledger *ledger, u32 keep);

#endif /* NMT_LEDGER_FOLD_H */
