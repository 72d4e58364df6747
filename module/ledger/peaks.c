// SPDX-License-Identifier: GPL-2.0
/* Reading and handing on the sites' shares of the peaks. */
#include "ledger.h"

/* A share is notable from this many bytes and this fraction of its peak, so few are. */
#define NOTABLE_BYTES BIT_ULL(22)
#define NOTABLE_FRACTION 64

u64 nmt_site_peak_share(const struct nmt_site *site, enum nmt_figure_kind figure, u64 peak)
{
	const struct nmt_peak_share *share = &site->shares.peaks[figure];

	return share->peak == peak ? share->bytes : site->figures[figure].now;
}

struct nmt_count_share nmt_site_best_count(const struct nmt_ledger *ledger,
					   const struct nmt_site *site)
{
	const u32 number = ledger->peaks.best_count;
	const struct nmt_count_share share = site->shares.counts[number & 1];

	return share.number == number ? share : (struct nmt_count_share){};
}

static bool share_is_notable(u64 share, u64 peak)
{
	return share >= NOTABLE_BYTES && share >= peak / NOTABLE_FRACTION;
}

bool nmt_site_made_a_peak(const struct nmt_ledger *ledger, const struct nmt_site *site)
{
	const struct nmt_count_share count = nmt_site_best_count(ledger, site);
	unsigned int figure;

	for (figure = 0; figure < NMT_SHARED_PEAKS; figure++) {
		const u64 peak = ledger->figures[figure].peak;

		if (share_is_notable(nmt_site_peak_share(site, figure, peak), peak))
			return true;
	}
	return share_is_notable(count.resident + count.touches * NMT_TOUCH_BYTES,
				ledger->peaks.resident);
}

static struct nmt_count_share *site_count_share(struct nmt_site *site, u32 number)
{
	struct nmt_count_share *share = &site->shares.counts[number & 1];

	if (share->number != number)
		*share = (struct nmt_count_share){ .number = number };
	return share;
}

static void site_bequeath_count(struct nmt_site *site, struct nmt_site *heir, u32 number)
{
	struct nmt_count_share *from = site_count_share(site, number),
			       *to = site_count_share(heir, number);

	to->resident += from->resident;
	to->touches += from->touches;
	*from = (struct nmt_count_share){};
}

void nmt_site_bequeath_shares(struct nmt_ledger *ledger, struct nmt_site *site,
			      struct nmt_site *heir)
{
	unsigned int figure;

	nmt_ledger_assert_locked(ledger);
	for (figure = 0; figure < NMT_SHARED_PEAKS; figure++) {
		struct nmt_peak_share *from = &site->shares.peaks[figure],
				      *to = &heir->shares.peaks[figure];
		const u64 peak = ledger->figures[figure].peak;

		nmt_peak_share_save(from, &site->figures[figure], peak);
		nmt_peak_share_save(to, &heir->figures[figure], peak);
		to->bytes += from->bytes;
		from->bytes = 0;
	}
	site_bequeath_count(site, heir, ledger->peaks.best_count);
	site_bequeath_count(site, heir, ledger->peaks.last_count);
}

void nmt_peaks_begin_count(struct nmt_ledger *ledger)
{
	struct nmt_peaks *peaks = &ledger->peaks;

	nmt_ledger_assert_locked(ledger);
	peaks->last_count += (peaks->last_count ^ peaks->best_count) & 1 ? 2 : 1;
}

struct nmt_count_share *nmt_site_running_count(struct nmt_ledger *ledger, struct nmt_site *site)
{
	nmt_ledger_assert_locked(ledger);
	return site_count_share(nmt_site_real(site), ledger->peaks.last_count);
}

void nmt_peaks_end_count(struct nmt_ledger *ledger, u64 resident, u64 time)
{
	struct nmt_peaks *peaks = &ledger->peaks;

	nmt_ledger_assert_locked(ledger);
	WARN_ON_ONCE(ledger->reader);
	if (resident <= peaks->resident)
		return;
	peaks->best_count = peaks->last_count;
	peaks->resident = resident;
	peaks->resident_at = time;
}
