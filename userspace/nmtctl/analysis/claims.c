// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/claims.h"
#include "analysis/heaps.h"
#include "util/alloc.h"

/* No real figure comes near this. It keeps the sums of a damaged file's figures from overflowing. */
#define MAX_GAIN (1LL << 56)
#define MAX_SPLIT_SITES 16
#define SIGMAS 3

static int64_t bounded(int64_t change)
{
	return MIN(MAX(change_or_zero(change), -MAX_GAIN), MAX_GAIN);
}

void gain_add(struct gain *sum, const struct gain *gain, int sign)
{
	sum->committed = bounded(sum->committed + sign * gain->committed);
	sum->resident = bounded(sum->resident + sign * gain->resident);
	sum->swapped = bounded(sum->swapped + sign * gain->swapped);
	sum->malloc = bounded(sum->malloc + sign * gain->malloc);
	sum->blocks = bounded(sum->blocks + sign * gain->blocks);
	sum->inherited = bounded(sum->inherited + sign * gain->inherited);
}

enum figure gain_figure(const struct gain *gain)
{
	int64_t enough = gain->committed + MAX(gain->committed, 0) / SLIGHT;

	return gain_in_use(gain) > enough ? FIG_RESIDENT : FIG_COMMITTED;
}

int64_t sampling_error(int64_t bytes, uint64_t interval)
{
	return (int64_t)MIN(SIGMAS * sqrt((double)MAX(bytes, 0) * (double)interval), 0x1p56);
}

int64_t claim_yield(struct claim *claim, int64_t bytes)
{
	struct gain *gain = &claim->gain;
	int64_t committed = MIN(MAX(gain->committed, 0), bytes);
	int64_t in_use = MIN(MAX(gain_in_use(gain), 0), bytes);

	gain->committed -= committed;
	gain->resident -= in_use;
	return bytes - MAX(committed, in_use);
}

struct gain gain_from(const struct delta *delta)
{
	return (struct gain){
		.committed = bounded(delta->of[FIG_COMMITTED]),
		.resident = bounded(delta->of[FIG_RESIDENT]),
		.swapped = bounded(delta->of[FIG_SWAPPED]),
		.malloc = bounded(delta->of[FIG_MALLOC]),
		.blocks = bounded(delta->of[FIG_MALLOC_BLOCKS]),
	};
}

static struct claim *claims_get(struct claims *claims, const struct site *site, enum heap heap)
{
	size_t index = idmap_index(&claims->index, ID_KEY(site->id, heap));

	if (index == claims->count)
		*APPEND(claims->all, claims->count) = (struct claim){ .site = site, .heap = heap };
	return &claims->all[index];
}

static void claims_add(struct claims *claims, const struct site *site, enum heap heap,
		       const struct gain *gain, int sign)
{
	if (memcmp(gain, &(struct gain){}, sizeof(*gain)) != 0)
		gain_add(&claims_get(claims, site, heap)->gain, gain, sign);
}

static bool spans_heaps(const struct site *site)
{
	return site->kind == SITE_BEFORE_ATTACH || site->kind == SITE_NO_STACK;
}

const struct site *claims_site(const struct claims *claims, const struct profile *p, uint32_t id)
{
	const struct site *site = profile_find_site(p, id);

	if (!site || !claims->report->diff)
		return site;
	return claims->current[p != claims->report->profile][site - p->sites];
}

struct claim *claims_on_region(struct claims *claims, const struct profile *p,
			       const struct region *r)
{
	const struct site *site = claims_site(claims, p, region_owner(r));

	if (!site)
		return NULL;
	return claims_get(claims, site,
			  spans_heaps(site) ? heap_of_region(r, claims->other_allocator) :
					      site->extends);
}

/* Finds the diff's own copy of each site of its two profiles. */
static void claims_pair_sites(struct claims *claims, const struct diff *d)
{
	claims->current[0] = new_array(d->after->nr_sites, sizeof(const struct site *));
	claims->current[1] = new_array(d->before->nr_sites, sizeof(const struct site *));
	for (const struct site_change *c = d->sites; c < d->sites + d->nr_sites; c++) {
		if (!c->vanished)
			claims->current[0][profile_find_site(d->after, c->site.id) -
					   d->after->sites] = &c->site;
		if (c->before)
			claims->current[1][c->before - d->before->sites] = &c->site;
		if (d->relation == RELATION_REATTACHED && c->site.kind == SITE_BEFORE_ATTACH)
			for (size_t i = 0; i < d->before->nr_sites; i++)
				claims->current[1][i] = &c->site;
	}
}

/* Adds up the pages that @p shares: those of anonymous memory, or else the others. */
static void claims_add_shared(struct claims *claims, const struct profile *p, bool anonymous,
			      int sign)
{
	for (const struct region *r = p->regions; r < p->regions + p->nr_regions; r++) {
		int64_t shared = bounded(change_between(r->private_bytes, r->resident));
		struct claim *claim;

		if (!shared || anonymous != (!r->shared && !r->path))
			continue;
		claim = claims_on_region(claims, p, r);
		if (claim)
			gain_add(&claim->gain, &(struct gain){ .inherited = shared }, sign);
	}
}

/* Reading a file or a buffer that others have mapped makes the process larger, but costs nothing. */
static void claims_weigh_sharing(struct claims *claims, const struct diff *d)
{
	claims_add_shared(claims, d->after, false, claims->sign);
	claims_add_shared(claims, d->before, false, -claims->sign);
	for (struct claim *c = claims->all; c < claims->all + claims->count; c++) {
		int64_t borrowed = MAX(MIN(c->gain.inherited, c->gain.resident), 0);

		c->gain.resident -= borrowed;
		c->gain.inherited = 0;
		claims->borrowed = bounded(claims->borrowed + borrowed);
	}
	claims_add_shared(claims, d->after, true, claims->sign);
	claims_add_shared(claims, d->before, true, -claims->sign);
}

/* Adds the regions of the site @id, or of every site for NO_ID, to the gain of the heap of each. */
static void count_by_heap(struct gain *gains, const struct profile *p, uint32_t id, int sign)
{
	bool other_allocator = has_other_allocator(p);

	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const struct region *r = profile_part(p, i);
		struct gain held;

		if (id != NO_ID && region_owner(r) != id)
			continue;
		held = (struct gain){
			.committed = r->prot ? bounded(change_between(0, region_size(r))) : 0,
			.resident = bounded(change_between(0, r->resident)),
			.swapped = bounded(change_between(0, r->swapped)),
		};
		gain_add(&gains[heap_of_region(r, other_allocator)], &held, sign);
	}
}

static void split_by_heap(struct claims *claims, const struct report *report,
			  const struct site_change *change, const struct site *site, int sign)
{
	const struct diff *d = report->diff;
	struct gain gains[NR_HEAPS] = {}, rest = gain_from(&change->delta);

	if (site->usage.count)
		count_by_heap(gains, report->profile, site->id, 1);
	if (change->before)
		count_by_heap(gains, d->before, change->before->id, -1);
	else if (d && d->relation == RELATION_REATTACHED && site->kind == SITE_BEFORE_ATTACH)
		count_by_heap(gains, d->before, NO_ID, -1);
	for (enum heap heap = HEAP_MALLOC; heap < NR_HEAPS; heap++) {
		if (change->delta.of[FIG_RESIDENT] == UNKNOWN_CHANGE) {
			gains[heap].resident = 0;
			gains[heap].swapped = 0;
		}
		claims_add(claims, site, heap, &gains[heap], sign);
		gain_add(&rest, &gains[heap], -1);
	}
	claims_add(claims, site, HEAP_NONE, &rest, sign);
}

struct claims claims_new(const struct report *report, int sign)
{
	const struct profile *p = report->profile;
	const struct diff *d = report->diff;
	struct claims claims = { .report = report,
				 .sign = sign,
				 .other_allocator = has_other_allocator(p) };
	size_t nr_split = 0;

	for (size_t i = 0; i < (d ? d->nr_sites : p->nr_sites); i++) {
		const struct site *site = d ? &d->sites[i].site : &p->sites[i];
		struct site_change change =
			d ? d->sites[i] :
			    (struct site_change){ .delta = delta_from_nothing(&site->usage) };
		const struct gain gain = gain_from(&change.delta);

		/* What --malloc has put into the process is no answer to why it grew. */
		if (d && site->kind == SITE_TRACKER)
			continue;
		/* Each split reads every region, and only a damaged file has many such sites. */
		if (spans_heaps(site) && nr_split++ < MAX_SPLIT_SITES)
			split_by_heap(&claims, report, &change, site, sign);
		else
			claims_add(&claims, site, site->extends, &gain, sign);
	}
	if (d)
		claims_pair_sites(&claims, d);
	if (d && d->total.of[FIG_PRIVATE] != UNKNOWN_CHANGE)
		claims_weigh_sharing(&claims, d);
	return claims;
}

void claims_free(struct claims *claims)
{
	idmap_clear(&claims->index);
	free(claims->current[0]);
	free(claims->current[1]);
	free(claims->all);
}
