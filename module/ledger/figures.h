/* SPDX-License-Identifier: GPL-2.0 */
/* The quantities that a ledger counts, for each site and in all. */
#ifndef NMT_LEDGER_FIGURES_H
#define NMT_LEDGER_FIGURES_H

#include "compat/env.h"

enum nmt_figure_kind {
	NMT_COMMITTED,
	NMT_MALLOC,
	NMT_RESERVED,
	NMT_BLOCK_COUNT,
	NMT_FIGURES,
};

/* The ledger's peaks of the figures below this are split by site. */
#define NMT_SHARED_PEAKS (NMT_MALLOC + 1)

struct nmt_figure {
	u64 now;
	u64 peak;
};

/*
 * Every figure and every peak changes here. The peak can be taken at once, because the steps of one
 * record never pass above the value that they end with.
 */
static __always_inline void nmt_figure_add(struct nmt_figure *figure, s64 delta)
{
	figure->now += delta;
	if (figure->now > figure->peak)
		figure->peak = figure->now;
}

#endif /* NMT_LEDGER_FIGURES_H */
