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

struct site_tally {
	struct usage sum;
	struct vote category, path;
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
	struct site_tally *sites;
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

static struct usage *category_sum(struct tally *t, const char *name)
{
	struct groups *groups = &t->categories;

	if (!groups->count || !same_name(t->p->categories[groups->last].name, name))
		if (select_category(t, name))
			profile_add_category(t->p, name);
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

typedef void visit_fn(struct site *site, struct site_tally *tally, const struct region *r);

/* Call @visit for each region's reserver, and for its committer if that is another site. */
static void visit_sites(struct tally *t, visit_fn *visit)
{
	struct site *found[2] = {};

	for (size_t i = 0; i < profile_nr_parts(t->p); i++) {
		const struct region *r = profile_part(t->p, i);
		const uint32_t ids[2] = { r->reserve_site, region_owner(r) };

		for (int j = 0; j <= (ids[0] != ids[1]); j++) {
			if (!found[j] || found[j]->id != ids[j])
				found[j] = profile_find_site(t->p, ids[j]);
			if (found[j])
				visit(found[j], &t->sites[found[j] - t->p->sites], r);
		}
	}
}

/* A stack is a guard region and a usable one: count the first of them. */
static bool begins_ended_stack(const struct profile *p, const struct region *r)
{
	return r->stack_ended && (r == p->regions || !r[-1].stack_ended || r[-1].end != r->start ||
				  r[-1].stack_tid != r->stack_tid);
}

static void charge_site(struct site *site, struct site_tally *tally, const struct region *r)
{
	if (site->id == r->reserve_site)
		tally->sum.reserved += region_size(r);
	if (site->id == region_owner(r))
		add_contents(&tally->sum, r);
	if (!region_is_folded(r) && r->start < site->address)
		site->address = r->start;
	tally->bytes += region_size(r);
	cast_vote(&tally->category, r->category, region_size(r));
	cast_vote(&tally->path, r->path, region_size(r));
}

static void count_votes(struct site *site, struct site_tally *tally, const struct region *r)
{
	if (same_name(tally->category.candidate, r->category))
		tally->category.bytes += region_size(r);
	if (r->path && same_name(tally->path.candidate, r->path)) {
		tally->path.bytes += region_size(r);
		site->path_count += r->count;
	}
}

static void count_regions(struct tally *t)
{
	struct profile *p = t->p;

	p->extras.ended_stacks = 0;
	p->extras.ended_stack_bytes = 0;
	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const struct region *r = profile_part(p, i);

		add_region(&t->total, r);
		add_region(category_sum(t, r->category), r);
		add_region(thread_sum(t, r), r);
		t->known[FIG_RESIDENT] &= r->resident != UNKNOWN;
		t->known[FIG_SWAPPED] &= r->swapped != UNKNOWN;
		if (r->stack_ended)
			p->extras.ended_stack_bytes += region_size(r);
		if (begins_ended_stack(p, r)) {
			struct site *maker = profile_find_site(p, r->reserve_site);

			p->extras.ended_stacks++;
			if (maker)
				maker->ended_stacks++;
		}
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
		qsort(p->categories, p->nr_categories, sizeof(*p->categories), compare_categories);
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
	visit_sites(&t, charge_site);
	visit_sites(&t, count_votes);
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
	free(t.sites);
}
