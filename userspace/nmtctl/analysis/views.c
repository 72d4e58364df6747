// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/derive.h"
#include "analysis/views.h"
#include "util/alloc.h"

static void usage_reset(struct usage *usage, bool keep_others)
{
	for_each_figure(f, FIGURE_ADDS_UP) {
		if (figure_has(f, FIGURE_OF_REGIONS))
			usage->of[f] = UNKNOWN;
		else if (!keep_others && usage->of[f] != UNKNOWN)
			usage->of[f] = 0;
	}
}

/* It has no regions yet. @keep_others keeps the figures that are no sums over regions. */
static struct profile *view_new(const struct profile *p, bool keep_others)
{
	struct profile *view = new_array(1, sizeof(*view));

	*view = (struct profile){
		.process = p->process,
		.total = p->total,
		.extras = p->extras,
		.peak_at = p->peak_at,
		.limits = p->limits,
		.health = p->health,
		.charged = p->charged,
		.loaded_malloc = p->loaded_malloc,
		.has_detail = p->has_detail,
		.sites = new_array(p->nr_sites, sizeof(*p->sites)),
		.nr_sites = p->nr_sites,
	};
	usage_reset(&view->total, keep_others);
	for (size_t i = 0; i < p->nr_sites; i++) {
		struct site *site = &view->sites[i];

		*site = p->sites[i];
		site->path = NULL;
		site->path_count = 0;
		site->ended_stacks = 0;
		usage_reset(&site->usage, keep_others);
	}
	return view;
}

void view_free(struct profile *view)
{
	if (!view)
		return;
	view->nr_sites = 0;
	view->health.degraded = NULL;
	profile_free(view);
}

struct profile *view_of_anonymous(const struct profile *p)
{
	struct profile *view = view_new(p, true);

	for (const struct region *r = p->regions; r < p->regions + p->nr_regions; r++)
		if (!r->shared && !(r->path && *r->path == '/'))
			*profile_add_region(view) = *r;
	for (const struct touch *touch = p->touches; touch < p->touches + p->nr_touches; touch++)
		if (profile_find_region(view, touch->address))
			*profile_add_touch(view) = *touch;
	summarize_profile(view);
	return view;
}

static int compare_tids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Sorted. There is always one, its first. */
static uint32_t *list_own_threads(const struct profile *p, size_t *count)
{
	uint32_t *tids = NULL;

	*count = 0;
	*APPEND(tids, *count) = (uint32_t)p->process.pid;
	for (size_t i = 0; i < p->nr_threads; i++)
		if (p->threads[i].alive && p->threads[i].tid != NO_ID)
			*APPEND(tids, *count) = p->threads[i].tid;
	qsort(tids, *count, sizeof(*tids), compare_tids);
	return tids;
}

/*
 * Adds @r with no more pages than the parent has at its addresses, unless it has nothing there.
 * @first is the first of the parent's regions that does not end before @r.
 */
static void inherit_region(struct profile *view, const struct region *r, const struct region *first,
			   const struct region *end)
{
	struct region *inherited;
	uint64_t pages = 0;

	if (first == end || first->start >= r->end)
		return;
	for (; first < end && first->start < r->end; first++)
		pages += known_or_zero(first->resident) + known_or_zero(first->swapped);
	inherited = profile_add_region(view);
	*inherited = *r;
	if (r->resident == UNKNOWN || r->swapped == UNKNOWN)
		return;
	if (r->private_bytes != UNKNOWN)
		inherited->private_bytes = 0;
	inherited->resident = MIN(r->resident, pages);
	inherited->swapped = MIN(r->swapped, pages - inherited->resident);
}

/* A region keeps the id of the thread that made it across a fork. */
struct profile *view_of_start(const struct profile *p, const struct profile *parent)
{
	struct profile *view = view_new(p, false);
	size_t nr_tids, next = 0;
	uint32_t *tids = list_own_threads(p, &nr_tids);

	for (size_t i = 0; parent && parent->nr_regions && i < p->nr_regions; i++) {
		const struct region *r = &p->regions[i];

		while (next < parent->nr_regions && parent->regions[next].end <= r->start)
			next++;
		if (r->before_attach ||
		    !bsearch(&r->tid, tids, nr_tids, sizeof(*tids), compare_tids))
			inherit_region(view, r, parent->regions + next,
				       parent->regions + parent->nr_regions);
	}
	free(tids);
	summarize_profile(view);
	return view;
}
