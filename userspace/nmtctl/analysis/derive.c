// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/derive.h"
#include "analysis/heaps.h"
#include "analysis/peaks.h"
#include "analysis/touches.h"

void analyze_captured(struct profile *p, const struct tag_rule *tags, size_t nr_tags)
{
	categorize_profile(p, tags, nr_tags);
	summarize_profile(p);
	/* The kernel's counters, and so its peak, lag behind the page tables. */
	if (p->total.resident != UNKNOWN && p->total.peak_resident < p->total.resident)
		p->total.peak_resident = p->total.resident;
	mark_telling_frames(p);
	mark_heap_sites(p);
	mark_touching_sites(p);
	split_peaks(p);
}

void analyze_loaded(struct profile *p)
{
	if (!p->nr_categories && p->has_detail)
		summarize_profile(p);
	mark_telling_frames(p);
	mark_heap_sites(p);
	mark_touching_sites(p);
}
