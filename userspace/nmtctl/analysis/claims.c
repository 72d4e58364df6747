// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "analysis/claims.h"
#include "analysis/heaps.h"
#include "util/alloc.h"

/* No real figure comes near this. It keeps the sums of a damaged file's figures from overflowing. */
#define MAX_GAIN (1LL << 56)
#define MAX_SPLIT_SITES 16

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
}

static struct gain gain_from(const struct delta *delta)
{
	return (struct gain){
		.committed = bounded(delta->of[FIG_COMMITTED]),
		.resident = bounded(delta->of[FIG_RESIDENT]),
		.swapped = bounded(delta->of[FIG_SWAPPED]),
		.malloc = bounded(delta->of[FIG_MALLOC]),
		.blocks = bounded(delta->of[FIG_MALLOC_BLOCKS]),
	};
}

static void claims_add(struct claims *claims, const struct site *site, enum heap heap,
		       const struct gain *gain, int sign)
{
	struct claim claim = { .site = site, .heap = heap };

	gain_add(&claim.gain, gain, sign);
	if (memcmp(&claim.gain, &(struct gain){}, sizeof(claim.gain)) != 0)
		*APPEND(claims->all, claims->count) = claim;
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
	struct claims claims = {};
	size_t nr_split = 0;

	for (size_t i = 0; i < (d ? d->nr_sites : p->nr_sites); i++) {
		const struct site *site = d ? &d->sites[i].site : &p->sites[i];
		struct site_change change =
			d ? d->sites[i] :
			    (struct site_change){ .delta = delta_from_nothing(&site->usage) };
		const struct gain gain = gain_from(&change.delta);

		/* Each split reads every region, and only a damaged file has many such sites. */
		if ((site->kind == SITE_BEFORE_ATTACH || site->kind == SITE_NO_STACK) &&
		    nr_split++ < MAX_SPLIT_SITES)
			split_by_heap(&claims, report, &change, site, sign);
		else
			claims_add(&claims, site, site->extends, &gain, sign);
	}
	if (!claims.all)
		claims.all = new_array(0, sizeof(*claims.all));
	return claims;
}
