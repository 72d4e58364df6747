/* SPDX-License-Identifier: GPL-2.0 */
/* The one way in which anything is charged to a site and to its ledger. */
#ifndef NMT_LEDGER_CHARGE_H
#define NMT_LEDGER_CHARGE_H

#include "ledger.h"

/* Keeps the figures that @site had when the reader was opened, before their first change. */
void nmt_site_save_for_reader(struct nmt_ledger *ledger, struct nmt_site *site);

static __always_inline void nmt_ledger_charge(struct nmt_ledger *ledger, struct nmt_site *site,
					      enum nmt_figure_kind figure, s64 delta)
{
	nmt_ledger_assert_locked(ledger);
	site = nmt_site_real(site);
	if (unlikely(ledger->reader))
		nmt_site_save_for_reader(ledger, site);
	if (figure < NMT_SHARED_PEAKS) {
		const struct nmt_figure *total = &ledger->figures[figure];

		nmt_peak_share_save(&site->shares.peaks[figure], &site->figures[figure],
				    total->peak);
		if (total->now + delta > total->peak)
			ledger->peaks.reached_at[figure] = ledger->peaks.event_time;
	}
	nmt_figure_add(&site->figures[figure], delta);
	nmt_figure_add(&ledger->figures[figure], delta);
}

#endif /* NMT_LEDGER_CHARGE_H */
