/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each site's *share* of its ledger's peaks. No step visits every site.
 *
 * A site holds its share of the committed or the malloc peak for as long as it has not changed since
 * that peak. So the share is saved at its first change, together with the peak that it is part of.
 *
 * Resident bytes are known only from a *count* of the page tables. A site has room for its shares of
 * two counts, the highest so far and the one under way, each under its count's number.
 */
#ifndef NMT_LEDGER_PEAKS_H
#define NMT_LEDGER_PEAKS_H

#include "figures.h"

struct nmt_ledger;
struct nmt_site;

struct nmt_peak_share {
	u64 bytes;
	u64 peak;
};

struct nmt_count_share {
	u32 number;
	u32 touches;
	u64 resident;
};

struct nmt_site_shares {
	struct nmt_peak_share peaks[NMT_SHARED_PEAKS];
	struct nmt_count_share counts[2]; /* by the lowest bit of the number */
};

struct nmt_peaks {
	u64 event_time; /* of the event that is being applied */
	u64 reached_at[NMT_SHARED_PEAKS];
	u64 for_reader[NMT_SHARED_PEAKS]; /* the peaks when the reader was opened */
	u32 last_count, best_count; /* numbers, of which 0 is none */
	u64 resident, resident_at; /* what the best count found, and when */
};

/* Call this before @figure, of the site that has @share, changes. */
static __always_inline void nmt_peak_share_save(struct nmt_peak_share *share,
						const struct nmt_figure *figure, u64 peak)
{
	if (unlikely(share->peak != peak))
		*share = (struct nmt_peak_share){ figure->now, peak };
}

/* The share of @site in the ledger's peak of @figure, if that is @peak and the site has seen no later. */
u64 nmt_site_peak_share(const struct nmt_site *site, enum nmt_figure_kind figure, u64 peak);
/* Its share of the best count. */
struct nmt_count_share nmt_site_best_count(const struct nmt_ledger *ledger,
					   const struct nmt_site *site);
/* Whether it has so much of some peak that it is worth keeping for that alone. */
bool nmt_site_made_a_peak(const struct nmt_ledger *ledger, const struct nmt_site *site);
/* Gives all shares of @site to @heir, so that the peaks still add up without it. */
void nmt_site_bequeath_shares(struct nmt_ledger *ledger, struct nmt_site *site,
			      struct nmt_site *heir);

/* One count runs at a time, and no reader is open when it ends. A count may be left unfinished. */
void nmt_peaks_begin_count(struct nmt_ledger *ledger);
/* The share of @site in the count that is under way, to be added to. */
struct nmt_count_share *nmt_site_running_count(struct nmt_ledger *ledger, struct nmt_site *site);
void nmt_peaks_end_count(struct nmt_ledger *ledger, u64 resident, u64 time);

static inline bool nmt_peaks_last_count_is_best(const struct nmt_peaks *peaks)
{
	return peaks->best_count && peaks->best_count == peaks->last_count;
}

#endif /* NMT_LEDGER_PEAKS_H */
