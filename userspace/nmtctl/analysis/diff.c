// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/diff.h"
#include "analysis/rank.h"
#include "util/alloc.h"
#include "util/idmap.h"

static const struct usage nothing;

/*
 * The change in the figure @by. Without one, it is that of the figure that grew most or, if none did,
 * shrank most. A page that moves to or from swap is no change.
 */
static int64_t growth_of(const struct delta *delta, enum figure by)
{
	const int64_t rivals[] = {
		change_or_zero(delta->of[FIG_COMMITTED]),
		change_sum(delta->of[FIG_RESIDENT], delta->of[FIG_SWAPPED]),
		change_or_zero(delta->of[FIG_MALLOC]),
		change_or_zero(delta->of[FIG_ARENA]),
	};
	int64_t most = 0, least = 0;

	if (by)
		return change_or_zero(delta->of[by]);
	for (size_t i = 0; i < ARRAY_SIZE(rivals); i++) {
		most = MAX(most, rivals[i]);
		least = MIN(least, rivals[i]);
	}
	return most ?: least;
}

/* Which figures of a profile are split: a part that is missing holds 0 of those. */
static struct usage absent_from(const struct profile *p)
{
	const struct usage *model = p->nr_categories ? &p->categories[0].usage : &p->total;
	struct usage usage;

	usage_init(&usage);
	for_each_figure(f, FIGURE_ADDS_UP)
		if (model->of[f] != UNKNOWN)
			usage.of[f] = 0;
	return usage;
}

/* If the tracking of blocks or of touches began in between, all that it knows of is new. */
static bool began_in_between(const struct diff *d, enum figure figure)
{
	if (!figure_has(figure, FIGURE_OF_BLOCKS) && figure != FIG_TOUCHED)
		return false;
	return d->relation == RELATION_REATTACHED ||
	       (d->relation == RELATION_SAME && d->before->total.of[figure] == UNKNOWN);
}

static struct delta subtract(const struct diff *d, const struct usage *before,
			     const struct usage *after)
{
	struct delta delta = {};

	for_each_figure(f, FIGURE_ANY) {
		enum figure base = figure_base(f);

		if (figure_has(base, FIGURE_ADDS_UP))
			delta.of[f] = change_between(
				(began_in_between(d, base) ? &nothing : before)->of[base],
				after->of[f]);
	}
	return delta;
}

static struct group_change *list_groups(const struct profile *p, bool threads, size_t *count)
{
	struct group_change *list = NULL;

	*count = 0;
	for (size_t i = 0; i < (threads ? p->nr_threads : p->nr_categories); i++)
		*APPEND(list, *count) = group_at(p, threads, i);
	return list;
}

/* Pairs the categories, or the threads, of two profiles. */
struct group_pairs {
	struct idmap keys;
	struct strmap names; /* numbers each name */
	struct strmap uses; /* counts each name in the profile that is being read */
};

/*
 * A number that a group has in both profiles. Thread ids mean nothing in another run, so there the
 * Nth thread of a name matches the Nth.
 */
static size_t group_number(const struct diff *d, struct group_pairs *pairs,
			   const struct group_change *group)
{
	size_t known = pairs->uses.count;
	struct strmap_entry *uses;

	if (diff_has_one_space(d) && group->tid != NO_ID)
		return idmap_index(&pairs->keys, ID_KEY(group->tid));
	uses = strmap_get(&pairs->uses, group->name ?: "");
	uses->value = pairs->uses.count > known ? 0 : uses->value + 1;
	return idmap_index(&pairs->keys,
			   ID_KEY(NO_ID, strmap_get(&pairs->names, uses->key)->value, uses->value));
}

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct group_change *x = a, *y = b;
	enum figure by = *(const enum figure *)context;
	int result = COMPARE(growth_of(&y->delta, by), growth_of(&x->delta, by));

	if (!result)
		result = COMPARE(y->usage.committed, x->usage.committed);
	return result ?: strcmp(x->name ?: "", y->name ?: "") ?: COMPARE(x->tid, y->tid);
}

static struct group_change *diff_groups(const struct diff *d, bool threads, enum figure by,
					size_t *count)
{
	const struct usage was_absent = absent_from(d->before), is_absent = absent_from(d->after);
	struct group_pairs pairs = {};
	size_t nr_old, nr_paired;
	struct group_change *old = list_groups(d->before, threads, &nr_old);
	struct group_change *now = list_groups(d->after, threads, count);
	size_t *positions = new_array(*count, sizeof(*positions));

	for (size_t i = 0; i < *count; i++) {
		positions[group_number(d, &pairs, &now[i])] = i;
		now[i].delta = subtract(d, &was_absent, &now[i].usage);
	}
	nr_paired = pairs.keys.count;
	strmap_clear(&pairs.uses);
	for (size_t i = 0; i < nr_old; i++) {
		size_t number = group_number(d, &pairs, &old[i]);
		struct group_change *change = number < nr_paired ? now + positions[number] :
								   APPEND(now, *count);

		if (number >= nr_paired)
			*change = (struct group_change){ .name = old[i].name,
							 .tid = old[i].tid,
							 .usage = is_absent };
		change->delta = subtract(d, &old[i].usage, &change->usage);
	}
	if (now)
		qsort_r(now, *count, sizeof(*now), compare_groups, &by);
	idmap_clear(&pairs.keys);
	strmap_clear(&pairs.names);
	strmap_clear(&pairs.uses);
	free(positions);
	free(old);
	return now;
}

static struct site_change *add_site(struct diff *d, const struct site *old, const struct site *now,
				    enum figure by)
{
	struct site_change *change = APPEND(d->sites, d->nr_sites);
	const struct usage was = old ? old->usage : absent_from(d->before);

	*change = (struct site_change){ .site = *now,
					.before = old,
					.delta = subtract(d, &was, &now->usage) };
	change->ended_stacks = change_between(old ? old->ended_stacks : 0, now->ended_stacks);
	change->growth = growth_of(&change->delta, by);
	return change;
}

/* Ids stay unique, so that regions still name the right sites. */
static void add_vanished(struct diff *d, const struct site *old, enum figure by, uint32_t *spare_id)
{
	struct site gone = *old;

	gone.usage = absent_from(d->after);
	gone.path_count = 0;
	gone.ended_stacks = 0;
	gone.address = UNKNOWN;
	while (profile_find_site(d->after, gone.id) ||
	       (gone.id != old->id && profile_find_site(d->before, gone.id)))
		gone.id = ++*spare_id;
	add_site(d, old, &gone, by)->vanished = true;
}

static void diff_sites(struct diff *d, enum figure by)
{
	const struct site **matches =
		match_sites(d->before, d->after, d->relation == RELATION_SAME);
	bool *matched = new_array(d->before->nr_sites, sizeof(*matched));
	uint32_t spare_id = 0;

	for (size_t i = 0; i < d->after->nr_sites; i++) {
		add_site(d, matches[i], &d->after->sites[i], by);
		if (matches[i])
			matched[matches[i] - d->before->sites] = true;
	}
	for (size_t i = 0; i < d->before->nr_sites; i++)
		if (!matched[i])
			add_vanished(d, &d->before->sites[i], by, &spare_id);
	free(matched);
	free(matches);
}

/*
 * A new attach forgets every stack, and puts all that it finds into one site. That site has grown
 * only by what it holds beyond the whole of the earlier profile, and no site has vanished.
 */
static void diff_reattached_sites(struct diff *d, enum figure by)
{
	struct site everything = { .usage = d->before->total,
				   .ended_stacks = known_or_zero(d->before->extras.ended_stacks) };

	for (size_t i = 0; i < d->after->nr_sites; i++) {
		const struct site *site = &d->after->sites[i];

		add_site(d, site->kind == SITE_BEFORE_ATTACH ? &everything : NULL, site, by)
			->before = NULL;
	}
}

static int compare_sites(const void *a, const void *b, void *context)
{
	const struct site_change *x = a, *y = b;
	int result = compare_site_keys(&x->site, &y->site, *(const enum sort_key *)context);

	if (!result)
		result = COMPARE(y->growth, x->growth);
	if (!result)
		result = COMPARE(y->delta.of[FIG_TOUCHED], x->delta.of[FIG_TOUCHED]);
	if (!result)
		result = COMPARE(y->delta.of[FIG_RESERVED], x->delta.of[FIG_RESERVED]);
	return result ?: COMPARE(x->site.id, y->site.id);
}

/* One side's share of a run of regions that overlap one another. */
struct side {
	const struct profile *p;
	size_t next;
	const struct region *first;
	uint64_t committed, resident, swapped;
};

static uint64_t next_start(const struct side *side)
{
	return side->next < side->p->nr_regions ? side->p->regions[side->next].start : UINT64_MAX;
}

static uint64_t take_region(struct side *side, uint64_t end)
{
	const struct region *r = &side->p->regions[side->next++];

	if (!side->first || (r->prot && !side->first->prot))
		side->first = r;
	side->committed += r->prot ? region_size(r) : 0;
	side->resident += known_or_zero(r->resident);
	side->swapped += known_or_zero(r->swapped);
	return r->end > end ? r->end : end;
}

static bool is_same_mapping(const struct diff *d, const struct region *old,
			    const struct region *now)
{
	return d->relation == RELATION_REATTACHED ? now->before_attach :
						    old->reserve_site == now->reserve_site;
}

static int compare_inner(const void *a, const void *b)
{
	const struct inner_growth *x = a, *y = b;

	return COMPARE(change_sum(y->resident, y->swapped), change_sum(x->resident, x->swapped)) ?:
		       COMPARE(x->start, y->start);
}

/*
 * Regions split and merge, so resident bytes can be compared only over a run that begins and ends
 * at a boundary in both maps. It grew inside if it gained more than new commits can explain.
 */
static void find_inner_growth(struct diff *d)
{
	struct side old = { .p = d->before }, now = { .p = d->after };

	while (next_start(&old) != UINT64_MAX && next_start(&now) != UINT64_MAX) {
		uint64_t start = MIN(next_start(&old), next_start(&now)), end = start + 1;
		int64_t resident, swapped;

		old = (struct side){ .p = old.p, .next = old.next };
		now = (struct side){ .p = now.p, .next = now.next };
		while (next_start(&old) < end || next_start(&now) < end)
			end = take_region(next_start(&old) < end ? &old : &now, end);
		if (!old.first || !now.first || old.first->resident == UNKNOWN ||
		    !is_same_mapping(d, old.first, now.first))
			continue;
		resident = change_between(old.resident, now.resident);
		swapped = change_between(old.swapped, now.swapped);
		if (change_sum(resident, swapped) >
		    MAX(change_between(old.committed, now.committed), 0))
			*APPEND(d->inner, d->nr_inner) =
				(struct inner_growth){ start, end, now.first, resident, swapped };
	}
	if (d->nr_inner)
		qsort(d->inner, d->nr_inner, sizeof(*d->inner), compare_inner);
}

/*
 * Ids start again when the module is loaded, so only the time of the attach tells two apart. Version
 * 1.0.0 saved it only in seconds, which can round differently in each snapshot.
 */
static bool is_same_attach(const struct process *a, const struct process *b)
{
	if (a->id != b->id)
		return false;
	if (a->started_uptime_ms != UNKNOWN && b->started_uptime_ms != UNKNOWN)
		return a->started_uptime_ms == b->started_uptime_ms;
	return llabs(change_or_zero(change_between(a->started_at, b->started_at))) <= 1;
}

/* Whether the later attach found the program's code where the earlier profile has it. */
static bool was_found_again(const struct profile *before, const struct profile *after)
{
	for (size_t i = 0; i < after->nr_regions; i++) {
		const struct region *r = &after->regions[i];

		if (r->path && same_name(r->path, after->process.exe)) {
			const struct region *old = profile_find_region(before, r->start);

			return r->before_attach && old && same_name(old->path, r->path);
		}
	}
	return false;
}

static enum relation relation_of(const struct profile *before, const struct profile *after)
{
	const struct process *a = &before->process, *b = &after->process;

	if (a->pid != b->pid || !same_name(a->boot_id, b->boot_id))
		return RELATION_NONE;
	if (is_same_attach(a, b))
		return a->exec_count == b->exec_count ? RELATION_SAME : RELATION_EXECED;
	if (a->started_at <= b->started_at && was_found_again(before, after))
		return RELATION_REATTACHED;
	return RELATION_NONE;
}

struct diff *diff_new(const struct profile *before, const struct profile *after, enum figure by,
		      enum sort_key sort)
{
	struct diff *d = new_array(1, sizeof(*d));

	d->before = before;
	d->after = after;
	d->relation = relation_of(before, after);
	d->total = subtract(d, &before->total, &after->total);
	d->categories = diff_groups(d, false, by, &d->nr_categories);
	d->threads = diff_groups(d, true, by, &d->nr_threads);
	if (d->relation == RELATION_REATTACHED)
		diff_reattached_sites(d, by);
	else if (before->has_detail && after->has_detail)
		diff_sites(d, by);
	if (d->nr_sites)
		qsort_r(d->sites, d->nr_sites, sizeof(*d->sites), compare_sites, &sort);
	if (diff_has_one_space(d))
		find_inner_growth(d);
	return d;
}

void diff_free(struct diff *d)
{
	free(d->categories);
	free(d->threads);
	free(d->sites);
	free(d->inner);
	free(d);
}
