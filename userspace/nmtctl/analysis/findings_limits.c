// SPDX-License-Identifier: GPL-2.0-only
/* Findings on what can make a mapping fail, or the kernel kill. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/heaps.h"
#include "analysis/rows.h"
#include "util/alloc.h"

#define NOTABLE_UNTOUCHED (1024 * MiB)
#define OVERCOMMIT_NEVER 2

static bool is_near(uint64_t used, uint64_t limit)
{
	return used != UNKNOWN && limit != UNKNOWN && limit && used >= limit - limit / 5;
}

static uint64_t *new_weights(const struct profile *p)
{
	return new_array(p->nr_sites, sizeof(uint64_t));
}

static uint64_t *weigh_ended_stacks(const struct profile *p)
{
	uint64_t *weights = new_weights(p);

	for (size_t i = 0; i < p->nr_sites; i++)
		weights[i] = p->sites[i].ended_stacks;
	return weights;
}

static uint64_t *weigh_untouched(const struct profile *p)
{
	uint64_t *weights = new_weights(p);

	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct usage *usage = &p->sites[i].usage;

		if (usage->resident != UNKNOWN)
			weights[i] = excess(usage->committed,
					    usage->resident + known_or_zero(usage->swapped));
	}
	return weights;
}

/* Whether the kernel counts @r as one mapping with the region before it. */
static bool merges_with_previous(const struct region *r)
{
	return r[-1].end == r->start && r[-1].prot == r->prot && !r[-1].path && !r->path;
}

/* Whether @r is only what was left of a mapping when a later call changed the part before it. */
static bool is_left_by_a_split(const struct region *r)
{
	if (!same_reservation(r - 1, r) || r->uncommit_site != NO_ID)
		return false;
	return r[-1].uncommit_site != NO_ID ? r->sequence <= r[-1].sequence :
					      r->sequence < r[-1].sequence;
}

/* Each call that made or split a mapping counts once, for the site that made the call. */
static uint64_t *weigh_mappings(const struct profile *p)
{
	uint64_t *weights = new_weights(p);

	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const struct region *r = profile_part(p, i);
		const struct site *site = profile_find_site(p, r->uncommit_site) ?:
						  profile_find_site(p, region_owner(r));

		if (i && i < p->nr_regions && (merges_with_previous(r) || is_left_by_a_split(r)))
			continue;
		if (site)
			weights[site - p->sites] += r->count;
	}
	return weights;
}

/*
 * Names the stack that weighs most, and frees @weights, which has one for each site. @figure says
 * whether a weight is a count or bytes.
 */
static void blame_heaviest(const struct finder *f, struct finding *finding, uint64_t *weights,
			   enum figure figure, const char *verb)
{
	struct shares shares = {};
	uint64_t amount;

	for (size_t i = 0; i < f->p->nr_sites; i++)
		shares_add(&shares, (struct share){ .site = &f->p->sites[i],
						    .figure = figure,
						    .amount = change_between(0, weights[i]),
						    .bare = true });
	free(weights);
	finding->culprits = rows_from_shares(&shares);
	if (!finding->culprits.count)
		return;
	amount = finding->culprits.all->amount;
	finding->blame = new_string("%s %s",
				    figure_has(figure, FIGURE_IS_COUNT) ? count_text(amount).s :
									  finder_bytes(f, amount).s,
				    verb);
}

static void find_ended_stacks(const struct finder *f)
{
	const struct extras *extras = &f->p->extras;
	uint64_t count = known_or_zero(extras->ended_stacks);
	bool beyond_cache = extras->ended_stack_bytes > GLIBC_STACK_CACHE;
	struct finding *finding;

	if (!count || (f->d && f->d->before->extras.ended_stacks == count))
		return;
	finding = finding_add(f, FINDING_ENDED_STACKS,
			      "%s stack%s of ended threads still hold%s %s of address space. %s",
			      count_text(count).s, plural(count), count == 1 ? "s" : "",
			      finder_bytes(f, extras->ended_stack_bytes).s,
			      beyond_cache ?
				      "A thread keeps its stack until it is joined or detached." :
				      "glibc keeps up to 40M for reuse.");
	if (beyond_cache)
		blame_heaviest(f, finding, weigh_ended_stacks(f->p), FIG_COUNT, "created by");
}

static void find_many_mappings(const struct finder *f)
{
	const struct profile *p = f->p;
	struct finding *finding;

	if (!is_near(p->extras.mappings, p->limits.max_map_count))
		return;
	finding = finding_add(
		f, FINDING_MAPPING_LIMIT,
		"%s mappings, and vm.max_map_count allows %s. At that limit mmap and mprotect fail with ENOMEM, however much memory is free.",
		count_text(p->extras.mappings).s, count_text(p->limits.max_map_count).s);
	blame_heaviest(f, finding, weigh_mappings(p), FIG_COUNT, "made or split by");
}

static void find_untouched(const struct finder *f)
{
	const struct profile *p = f->p;
	const struct limits *l = &p->limits;
	uint64_t backed = p->total.resident + known_or_zero(p->total.swapped) +
			  known_or_zero(p->extras.hugetlb);
	uint64_t untouched =
		excess(p->total.committed, backed + known_or_zero(p->extras.ended_stack_bytes));
	struct finding *finding;

	if (f->d &&
	    f->d->total.of[FIG_COMMITTED] / 4 <= MAX(f->d->total.of[FIG_RESIDENT], (int64_t)MiB))
		return;
	if (p->total.resident == UNKNOWN || untouched / 4 < backed ||
	    untouched < MIN(NOTABLE_UNTOUCHED, l->commit_limit / 4))
		return;
	finding = finding_add(
		f, FINDING_UNTOUCHED,
		"Committed is far above resident: %s against %s. Untouched private memory still counts towards the commit limit, and again in a fork.",
		finder_bytes(f, p->total.committed).s, finder_bytes(f, p->total.resident).s);
	if (l->committed_as != UNKNOWN && l->commit_limit != UNKNOWN)
		finding->sequel = new_string("The machine has committed %s; its limit of %s is %s.",
					     finder_bytes(f, l->committed_as).s,
					     finder_bytes(f, l->commit_limit).s,
					     l->overcommit_mode == OVERCOMMIT_NEVER ?
						     "enforced, so fork and mmap fail there" :
						     "enforced only if vm.overcommit_memory is 2");
	blame_heaviest(f, finding, weigh_untouched(p), FIG_COMMITTED, "left untouched by");
}

void find_limit_trouble(const struct finder *f)
{
	const struct profile *p = f->p;
	const struct limits *l = &p->limits;

	find_ended_stacks(f);
	find_many_mappings(f);
	find_untouched(f);
	if (is_near(p->total.reserved, l->address_space))
		finding_add(f, FINDING_ADDRESS_SPACE_LIMIT,
			    "RLIMIT_AS is at %s of %s. At the limit mmap fails.",
			    finder_bytes(f, p->total.reserved).s,
			    finder_bytes(f, l->address_space).s);
	if (p->process.state == STATE_LIVE && is_near(l->cgroup_current, l->cgroup_max))
		finding_add(
			f, FINDING_CGROUP_LIMIT,
			"The cgroup is at %s of %s. At the limit the kernel reclaims its cache, and then kills.",
			finder_bytes(f, l->cgroup_current).s, finder_bytes(f, l->cgroup_max).s);
}
