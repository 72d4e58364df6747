// SPDX-License-Identifier: GPL-2.0-only
/* Growth that the answer of a diff cannot show, because it is not in this process or has no stack. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "util/alloc.h"
#include "util/name.h"

#define NOTABLE_GROWTH (16 * MiB)

/* The most that the process itself can be said to have gained. */
static uint64_t own_growth(const struct finder *f)
{
	const int64_t *change = f->d->total.of;
	int64_t in_use =
		change_sum(MAX(change[FIG_RESIDENT], change[FIG_PRIVATE]), change[FIG_SWAPPED]);

	return MAX(change_sum(in_use,
			      change_between(f->d->before->extras.hugetlb, f->p->extras.hugetlb)),
		   0);
}

static bool outweighs_process(const struct finder *f, uint64_t growth)
{
	return growth >= NOTABLE_GROWTH && growth / 2 > own_growth(f);
}

/* A child that is new and has not called exec began with a copy of the process's own pages. */
static uint64_t earlier_size(const struct profile *before, const struct descendant *child)
{
	for (size_t i = 0; i < before->nr_descendants; i++)
		if (before->descendants[i].pid == child->pid)
			return before->descendants[i].anonymous;
	return child->shares_program ? known_or_zero(before->total.resident) +
					       known_or_zero(before->total.swapped) :
				       0;
}

static bool is_still_there(const struct profile *p, const struct descendant *child)
{
	for (size_t i = 0; i < p->nr_descendants; i++)
		if (p->descendants[i].pid == child->pid)
			return true;
	return false;
}

static bool find_growth_in_children(const struct finder *f)
{
	const struct profile *before = f->d->before, *p = f->p;
	const struct descendant *top = NULL;
	uint64_t sum = 0, most = 0;

	if (!before->has_descendants || !p->has_descendants)
		return false;
	for (size_t i = 0; i < p->nr_descendants; i++) {
		uint64_t growth = excess(p->descendants[i].anonymous,
					 earlier_size(before, &p->descendants[i]));

		sum += growth;
		if (growth > most) {
			most = growth;
			top = &p->descendants[i];
		}
	}
	/* A worker that takes the place of another is no growth. */
	for (size_t i = 0; i < before->nr_descendants; i++)
		if (!is_still_there(p, &before->descendants[i]))
			sum = excess(sum, before->descendants[i].anonymous);
	if (!top || !outweighs_process(f, sum))
		return false;
	finding_add(
		f, FINDING_GREW_IN_CHILD,
		"The memory went to child processes, which grew by %s while this one grew by %s. %s (pid %s) gained most, %s; begin again with `nmtctl baseline --pid %s`.",
		finder_bytes(f, sum).s, finder_bytes(f, own_growth(f)).s, top->comm ?: "A child",
		size_text(top->pid, 1).s, finder_bytes(f, most).s, size_text(top->pid, 1).s);
	return true;
}

static void find_growth_in_cgroup(const struct finder *f)
{
	const struct profile *before = f->d->before, *p = f->p;
	uint64_t growth = excess(p->limits.cgroup_current, before->limits.cgroup_current);
	enum charge part = charges_largest_part(&p->charged, &before->charged);
	uint64_t most = excess(p->charged.of[part], before->charged.of[part]);
	struct finding *finding;
	char *word;

	/* The figure is that of the ancestor with the least room, which may since be another. */
	if (!same_name(before->process.cgroup, p->process.cgroup) ||
	    before->limits.cgroup_max != p->limits.cgroup_max || !outweighs_process(f, growth))
		return;
	finding = finding_add(
		f, FINDING_GREW_IN_CGROUP,
		"The memory went elsewhere: the cgroup grew by %s while this process grew by %s.",
		finder_bytes(f, growth).s, finder_bytes(f, own_growth(f)).s);
	word = shell_word(p->charged_cgroup ?: p->process.cgroup ?: "DIR");
	if (most)
		finding->sequel = new_string(
			"%s of that is %s%s. To name it, begin again with `nmtctl baseline --cgroup %s`.",
			finder_bytes(f, MIN(most, growth)).s, charge_infos[part].phrase,
			part == CHARGE_ANONYMOUS  ? " of other processes" :
			part == CHARGE_PAGE_CACHE ? ", which can be reclaimed" :
						    "",
			word);
	else
		finding->sequel = new_string(
			"To name it, begin again with `nmtctl baseline --cgroup %s`.", word);
	free(word);
}

void find_growth_elsewhere(const struct finder *f)
{
	if (f->d->relation != RELATION_NONE && !find_growth_in_children(f))
		find_growth_in_cgroup(f);
	if (f->d->relation == RELATION_REATTACHED)
		finding_add(
			f, FINDING_REATTACHED,
			"Tracking began again after the earlier snapshot, as it does when the module is reloaded. What grew before the new attach has no stack.");
}
