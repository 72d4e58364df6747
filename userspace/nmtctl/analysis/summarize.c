// SPDX-License-Identifier: GPL-2.0-only
/* Splitting the total by category, thread and site. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/derive.h"
#include "util/alloc.h"
#include "util/idmap.h"

/* A weighted majority vote: if a name has over half of the bytes, it ends up as the candidate. */
struct vote {
	const char *candidate;
	uint64_t lead;
	uint64_t bytes; /* of the candidate, counted in a second pass */
};

/* A site's regions that come in a row with one category and one path. They vote together. */
struct ballot {
	struct site *site;
	const char *category, *path;
	uint64_t bytes, count;
};

struct site_tally {
	struct usage sum;
	struct ballot latest;
	struct vote category, path;
	struct vote touched; /* the category, for a site with no regions */
	uint64_t bytes;
};

/* Sums that run beside the profile's array of categories, or of threads. */
struct groups {
	struct usage *sums;
	size_t count;
	size_t last; /* neighbouring regions mostly belong together */
};

struct tally {
	struct profile *p;
	struct usage total;
	struct groups categories, threads;
	struct strmap category_names;
	struct idmap tids;
	const char *last_category;
	struct site_tally *sites;
	struct site *last_reserver, *last_owner;
	struct ballot *ballots;
	size_t nr_ballots;
	bool known[NR_FIGURES];
};

/* Makes group number @index the last one used, and says whether it is new. */
static bool select_group(struct groups *groups, size_t index)
{
	groups->last = index;
	if (index < groups->count)
		return false;
	*APPEND(groups->sums, groups->count) = (struct usage){};
	return true;
}

static bool select_category(struct tally *t, const char *name)
{
	return select_group(&t->categories, strmap_get(&t->category_names, name)->value);
}

static bool select_thread(struct tally *t, uint32_t tid)
{
	return select_group(&t->threads, idmap_index(&t->tids, ID_KEY(tid)));
}

/* Index the records that were added by hand, keeping the first of any duplicates. */
static void index_groups(struct tally *t)
{
	struct profile *p = t->p;

	for (size_t i = 0; i < p->nr_categories; i++)
		if (select_category(t, p->categories[i].name))
			p->categories[t->categories.last] = p->categories[i];
	for (size_t i = 0; i < p->nr_threads; i++)
		if (select_thread(t, p->threads[i].tid))
			p->threads[t->threads.last] = p->threads[i];
	p->nr_categories = t->categories.count;
	p->nr_threads = t->threads.count;
}

static inline struct usage *category_sum(struct tally *t, const char *name)
{
	struct groups *groups = &t->categories;

	if (name != t->last_category && select_category(t, name))
		profile_add_category(t->p, name);
	t->last_category = name;
	return &groups->sums[groups->last];
}

static struct usage *thread_sum(struct tally *t, const struct region *r)
{
	bool stack = r->stack_tid != NO_ID;
	uint32_t tid = stack ? r->stack_tid : r->tid;
	struct groups *groups = &t->threads;

	if (!groups->count || t->p->threads[groups->last].tid != tid)
		if (select_thread(t, tid))
			profile_add_thread(t->p, tid, stack ? r->stack_name : r->thread_name,
					   stack && !r->stack_ended);
	return &groups->sums[groups->last];
}

static void add_contents(struct usage *sum, const struct region *r)
{
	sum->count += r->count;
	sum->committed += r->prot ? region_size(r) : 0;
	sum->resident += r->resident;
	sum->swapped += r->swapped;
	sum->private_bytes += r->private_bytes;
}

static void add_region(struct usage *sum, const struct region *r)
{
	sum->reserved += region_size(r);
	add_contents(sum, r);
}

static void cast_vote(struct vote *vote, const char *name, uint64_t bytes)
{
	if (same_name(vote->candidate, name)) {
		vote->lead += bytes;
	} else if (bytes > vote->lead) {
		vote->candidate = name;
		vote->lead = bytes - vote->lead;
	} else {
		vote->lead -= bytes;
	}
}

/* A stack is a guard region and a usable one: count the first of them. */
static bool begins_ended_stack(const struct profile *p, const struct region *r)
{
	return r->stack_ended && (r == p->regions || !r[-1].stack_ended || r[-1].end != r->start ||
				  r[-1].stack_tid != r->stack_tid);
}

static void hand_in_ballot(struct tally *t, const struct ballot *ballot)
{
	if (ballot->site)
		*APPEND(t->ballots, t->nr_ballots) = *ballot;
}

/* Returns the sum of the site @id, or NULL. @last is the site that the caller found before. */
static inline __attribute__((always_inline)) struct usage *visit_site(struct tally *t,
								      struct site **last,
								      uint32_t id,
								      const struct region *r)
{
	struct site *site = *last && (*last)->id == id ? *last : profile_find_site(t->p, id);
	struct site_tally *tally;

	if (!site)
		return NULL;
	*last = site;
	if (r->start < site->address && !region_is_folded(r))
		site->address = r->start;
	tally = &t->sites[site - t->p->sites];
	if (tally->latest.category != r->category || tally->latest.path != r->path) {
		hand_in_ballot(t, &tally->latest);
		tally->latest = (struct ballot){ site, r->category, r->path, 0, 0 };
	}
	tally->latest.bytes += region_size(r);
	tally->latest.count += r->count;
	return &tally->sum;
}

/* A region's size goes to its reserver, and its contents to its owner. */
static void charge_sites(struct tally *t, const struct region *r)
{
	struct usage *sum = visit_site(t, &t->last_reserver, r->reserve_site, r);

	if (sum)
		sum->reserved += region_size(r);
	if (region_owner(r) != r->reserve_site)
		sum = visit_site(t, &t->last_owner, region_owner(r), r);
	if (sum)
		add_contents(sum, r);
}

static void count_votes(struct tally *t)
{
	for (size_t i = 0; i < t->p->nr_sites; i++)
		hand_in_ballot(t, &t->sites[i].latest);
	for (size_t i = 0; i < t->nr_ballots; i++) {
		const struct ballot *b = &t->ballots[i];
		struct site_tally *tally = &t->sites[b->site - t->p->sites];

		tally->bytes += b->bytes;
		cast_vote(&tally->category, b->category, b->bytes);
		cast_vote(&tally->path, b->path, b->bytes);
	}
	for (size_t i = 0; i < t->nr_ballots; i++) {
		const struct ballot *b = &t->ballots[i];
		struct site_tally *tally = &t->sites[b->site - t->p->sites];

		if (same_name(tally->category.candidate, b->category))
			tally->category.bytes += b->bytes;
		if (b->path && same_name(tally->path.candidate, b->path)) {
			tally->path.bytes += b->bytes;
			b->site->path_count += b->count;
		}
	}
}

static void count_regions(struct tally *t)
{
	struct profile *p = t->p;

	p->extras.ended_stacks = 0;
	p->extras.ended_stack_bytes = 0;
	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const struct region *r = profile_part(p, i);

		add_region(category_sum(t, r->category), r);
		add_region(thread_sum(t, r), r);
		charge_sites(t, r);
		t->known[FIG_RESIDENT] &= r->resident != UNKNOWN;
		t->known[FIG_SWAPPED] &= r->swapped != UNKNOWN;
		t->known[FIG_PRIVATE] &= r->private_bytes != UNKNOWN;
		if (r->stack_ended)
			p->extras.ended_stack_bytes += region_size(r);
		if (begins_ended_stack(p, r)) {
			struct site *maker = profile_find_site(p, r->reserve_site);

			p->extras.ended_stacks++;
			if (maker)
				maker->ended_stacks++;
		}
	}
	for (size_t i = 0; i < t->categories.count; i++)
		for_each_figure(f, FIGURE_OF_REGIONS)
			t->total.of[f] += t->categories.sums[i].of[f];
}

/* The regions of the touches that have none were folded, and most such memory is anonymous. */
static void count_touches(struct tally *t)
{
	struct profile *p = t->p;

	t->known[FIG_TOUCHED] = p->process.touch_interval != UNKNOWN;
	if (!t->known[FIG_TOUCHED])
		return;
	p->total.touched = 0;
	p->extras.huge_unused = 0;
	for (const struct touch *touch = p->touches; touch < p->touches + p->nr_touches; touch++) {
		const struct region *r = profile_find_region(p, touch->address);
		const struct site *site = profile_find_site(p, touch->site);
		const char *category = r ? r->category : CATEGORY_ANON;

		if (!site)
			continue;
		p->total.touched += touch->bytes;
		p->extras.huge_unused += touch->unused;
		category_sum(t, category)->touched += touch->bytes;
		t->sites[site - p->sites].sum.touched += touch->bytes;
		cast_vote(&t->sites[site - p->sites].touched, category, touch->bytes);
	}
}

/* Blocks go to their site's tag, and the heap gets what no category has been given. */
static void count_blocks(struct tally *t, enum figure figure)
{
	uint64_t untagged = t->p->total.of[figure];

	t->known[figure] = untagged != UNKNOWN;
	if (!t->known[figure])
		return;
	for (size_t i = 0; i < t->p->nr_categories; i++)
		untagged -= MIN(known_or_zero(t->p->categories[i].usage.of[figure]), untagged);
	for (size_t i = 0; i < t->p->nr_sites; i++) {
		const struct site *site = &t->p->sites[i];
		uint64_t amount = known_or_zero(site->usage.of[figure]);

		if (amount && site->tag) {
			category_sum(t, site->tag)->of[figure] += amount;
			untagged -= MIN(amount, untagged);
		}
	}
	if (untagged)
		category_sum(t, CATEGORY_HEAP)->of[figure] += untagged;
}

static void fill_unknown(const struct tally *t, struct usage *usage, const struct usage *sum,
			 unsigned int traits)
{
	for_each_figure(f, traits)
		if (usage->of[f] == UNKNOWN && t->known[f])
			usage->of[f] = sum->of[f];
}

static void finish_site(const struct tally *t, struct site *site, const struct site_tally *tally)
{
	fill_unknown(t, &site->usage, &tally->sum, FIGURE_BY_SITE);
	if (tally->category.bytes > tally->bytes / 2)
		site->category = tally->category.candidate;
	else if (!tally->bytes &&
		 (known_or_zero(site->usage.malloc) || known_or_zero(site->usage.peak_malloc)))
		site->category = site->tag ?: CATEGORY_HEAP;
	else if (!tally->bytes && tally->touched.lead)
		site->category = tally->touched.candidate;
	if (tally->path.bytes > tally->bytes / 2)
		site->path = tally->path.candidate;
	else
		site->path_count = 0;
}

/* Without tagged blocks, the heap's peak is the total's. */
static void find_heap_peak(struct profile *p)
{
	for (size_t i = 0; i < p->nr_sites; i++)
		if (p->sites[i].tag)
			return;
	for (size_t i = 0; i < p->nr_categories; i++)
		if (!strcmp(p->categories[i].name, CATEGORY_HEAP))
			p->categories[i].usage.peak_malloc = p->total.peak_malloc;
}

static int compare_usage(const struct usage *x, const struct usage *y)
{
	return COMPARE(y->committed, x->committed) ?: COMPARE(y->reserved, x->reserved);
}

static int compare_categories(const void *a, const void *b)
{
	const struct category *x = a, *y = b;

	return compare_usage(&x->usage, &y->usage) ?: strcmp(x->name, y->name);
}

static int compare_last_categories(const void *a, const void *b)
{
	const struct category *x = a, *y = b;

	return COMPARE(y->usage.resident, x->usage.resident) ?: compare_categories(a, b);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return compare_usage(&x->usage, &y->usage) ?: COMPARE(x->tid, y->tid);
}

static void finish_groups(const struct tally *t)
{
	struct profile *p = t->p;

	for (size_t i = 0; i < t->categories.count; i++)
		fill_unknown(t, &p->categories[i].usage, &t->categories.sums[i], FIGURE_ADDS_UP);
	for (size_t i = 0; i < t->threads.count; i++)
		fill_unknown(t, &p->threads[i].usage, &t->threads.sums[i], FIGURE_OF_REGIONS);
	find_heap_peak(p);
	if (p->nr_categories)
		qsort(p->categories, p->nr_categories, sizeof(*p->categories),
		      p->process.count_age_ms == UNKNOWN ? compare_categories :
							   compare_last_categories);
	if (p->nr_threads)
		qsort(p->threads, p->nr_threads, sizeof(*p->threads), compare_threads);
}

void summarize_profile(struct profile *p)
{
	struct tally t = { .p = p, .sites = new_array(p->nr_sites, sizeof(*t.sites)) };

	for_each_figure(f, FIGURE_OF_REGIONS)
		t.known[f] = true;
	profile_sort(p);
	index_groups(&t);
	count_regions(&t);
	count_votes(&t);
	count_touches(&t);
	for_each_figure(f, FIGURE_OF_BLOCKS)
		count_blocks(&t, f);

	fill_unknown(&t, &p->total, &t.total, FIGURE_OF_REGIONS);
	for (size_t i = 0; i < p->nr_sites; i++)
		finish_site(&t, &p->sites[i], &t.sites[i]);
	finish_groups(&t);

	strmap_clear(&t.category_names);
	idmap_clear(&t.tids);
	free(t.categories.sums);
	free(t.threads.sums);
	free(t.ballots);
	free(t.sites);
}
