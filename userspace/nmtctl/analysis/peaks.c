// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module keeps each site's share of a peak, but not the regions of that time. So a category gets
 * the shares of the sites that map memory for it.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/peaks.h"
#include "analysis/stack_rules.h"
#include "util/alloc.h"

struct splitter {
	struct profile *p;
	struct rule_match *matches; /* made when first needed */
	size_t last_category;
};

uint64_t fall_from_peak(const struct profile *p, enum figure figure)
{
	uint64_t peak = p->total.of[figure], now = p->total.of[figure_base(figure)];

	return peak == UNKNOWN || peak < now ? 0 : peak - now;
}

enum figure telling_peak(const struct profile *p)
{
	if (p->total.at_peak.resident == UNKNOWN ||
	    fall_from_peak(p, FIG_AT_PEAK_COMMITTED) / 2 > fall_from_peak(p, FIG_AT_PEAK_RESIDENT))
		return FIG_AT_PEAK_COMMITTED;
	return FIG_AT_PEAK_RESIDENT;
}

/* A snapshot is a count too, and may be the highest. */
static void take_count_as_peak(struct profile *p)
{
	const struct process *process = &p->process;

	if (!profile_knows_pages(p) || known_or_zero(process->count_age_ms) ||
	    p->total.resident < known_or_zero(p->total.at_peak.resident))
		return;
	if (p->total.resident != p->total.at_peak.resident)
		p->peak_at.resident = MIN(process->ended_at, process->taken_at);
	p->total.at_peak.resident = p->total.resident;
	p->total.at_peak.touched = p->total.touched;
	for (struct site *site = p->sites; site < p->sites + p->nr_sites; site++) {
		site->usage.at_peak.resident = site->usage.resident;
		site->usage.at_peak.touched = site->usage.touched;
	}
}

/* A category that has vanished since the peak comes back, holding nothing. */
static struct usage *category_usage(struct splitter *s, const char *name)
{
	struct profile *p = s->p;
	const struct category *found;
	struct usage *usage;

	if (p->nr_categories && same_name(p->categories[s->last_category].name, name))
		return &p->categories[s->last_category].usage;
	found = profile_find_category(p, name);
	if (found) {
		s->last_category = found - p->categories;
		return &p->categories[s->last_category].usage;
	}
	usage = &profile_add_category(p, name)->usage;
	for_each_figure(f, FIGURE_ADDS_UP)
		usage->of[f] = p->categories->usage.of[f] == UNKNOWN ? UNKNOWN : 0;
	for_each_figure(f, FIGURE_AT_PEAK)
		usage->of[f] = p->total.of[f] == UNKNOWN ? UNKNOWN : 0;
	return usage;
}

static const char *site_main_category(struct splitter *s, const struct site *site)
{
	static const char *const by_backing[] = {
		[BACKING_ANON] = CATEGORY_ANON,	    [BACKING_BRK] = CATEGORY_HEAP,
		[BACKING_STACK] = CATEGORY_STACK,   [BACKING_FILE] = CATEGORY_FILE,
		[BACKING_SHMEM] = CATEGORY_SHARED,  [BACKING_HUGETLB] = CATEGORY_HUGE,
		[BACKING_DEVICE] = CATEGORY_DEVICE, [BACKING_KERNEL] = CATEGORY_KERNEL,
	};

	if (site->category || site->tag)
		return site->category ?: site->tag;
	if (site->kind != SITE_STACK)
		return CATEGORY_ANON;
	if (!s->matches)
		s->matches = match_stack_rules(s->p, NULL, 0);
	return s->matches[site - s->p->sites].category ?: by_backing[site->last_backing];
}

/* A site with no stack has memory of every kind. Its share goes first to what it still holds. */
static void split_by_regions(struct splitter *s, enum figure figure, uint64_t *left)
{
	const struct profile *p = s->p;
	const struct site *site = NULL;

	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const struct region *r = profile_part(p, i);
		uint64_t bytes = r->prot ? region_size(r) : 0;

		if (!site || site->id != region_owner(r))
			site = profile_find_site(p, region_owner(r));
		if (!site || site->kind == SITE_STACK)
			continue;
		if (figure == FIG_AT_PEAK_RESIDENT)
			bytes = known_or_zero(r->resident);
		bytes = MIN(bytes, left[site - p->sites]);
		left[site - p->sites] -= bytes;
		if (bytes)
			category_usage(s, r->category)->of[figure] += bytes;
	}
}

static bool sites_are_as_at_peak(const struct profile *p, enum figure figure)
{
	for (const struct site *site = p->sites; site < p->sites + p->nr_sites; site++)
		if (site->usage.of[figure] != site->usage.of[figure_base(figure)])
			return false;
	return true;
}

static void split_peak(struct splitter *s, enum figure figure)
{
	struct profile *p = s->p;
	bool is_now = sites_are_as_at_peak(p, figure);
	uint64_t *left;

	for (struct category *c = p->categories; c < p->categories + p->nr_categories; c++)
		c->usage.of[figure] = is_now ? c->usage.of[figure_base(figure)] : 0;
	if (is_now)
		return;
	left = new_array(p->nr_sites, sizeof(*left));
	for (size_t i = 0; i < p->nr_sites; i++)
		left[i] = known_or_zero(p->sites[i].usage.of[figure]);
	if (figure_has(figure_base(figure), FIGURE_OF_REGIONS))
		split_by_regions(s, figure, left);
	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct site *site = &p->sites[i];

		if (left[i] && figure == FIG_AT_PEAK_MALLOC)
			category_usage(s, site->tag ?: CATEGORY_HEAP)->of[figure] += left[i];
		else if (left[i])
			category_usage(s, site_main_category(s, site))->of[figure] += left[i];
	}
	free(left);
}

void split_peaks(struct profile *p)
{
	struct splitter s = { .p = p };

	take_count_as_peak(p);
	if (p->total.at_peak.resident != UNKNOWN && p->total.peak_resident != UNKNOWN) {
		p->total.peak_resident = MAX(p->total.peak_resident, p->total.at_peak.resident);
		p->process.at_peak_is_older = p->total.at_peak.resident <
					      p->total.peak_resident / 10 * 9;
	}
	for_each_figure(f, FIGURE_AT_PEAK)
		if (p->total.of[f] != UNKNOWN)
			split_peak(&s, f);
	free(s.matches);
}
