// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "analysis/rank.h"
#include "util/alloc.h"

struct order {
	enum figure by;
	enum sort_key key;
};

static int compare_figure(const struct site *x, const struct site *y, enum figure figure)
{
	return COMPARE(known_or_zero(y->usage.of[figure]), known_or_zero(x->usage.of[figure]));
}

int compare_site_keys(const struct site *x, const struct site *y, enum sort_key key)
{
	if (key == SORT_ADDRESS)
		return COMPARE(x->address, y->address);
	if (key == SORT_SITE)
		return COMPARE(x->id, y->id);
	return key == SORT_CATEGORY ? strcmp(x->category ?: "", y->category ?: "") : 0;
}

static int compare_sites(const void *a, const void *b, void *context)
{
	const struct site *x = *(const struct site *const *)a, *y = *(const struct site *const *)b;
	const struct order *order = context;
	int result = compare_site_keys(x, y, order->key);

	if (!result)
		result = compare_figure(x, y, order->by) ?: compare_figure(x, y, FIG_MALLOC);
	if (!result)
		result = compare_figure(x, y, FIG_RESERVED) ?: COMPARE(x->id, y->id);
	return result;
}

const struct site **rank_sites(const struct profile *p, enum figure by, enum sort_key key)
{
	const struct site **list = new_array(p->nr_sites, sizeof(const struct site *));
	struct order order = { by, key };

	for (size_t i = 0; i < p->nr_sites; i++)
		list[i] = &p->sites[i];
	qsort_r(list, p->nr_sites, sizeof(const struct site *), compare_sites, &order);
	return list;
}

static uint64_t region_figure(const struct region *r, enum figure figure)
{
	if (figure == FIG_RESIDENT)
		return known_or_zero(r->resident);
	if (figure == FIG_PRIVATE)
		return known_or_zero(r->private_bytes);
	if (figure == FIG_SWAPPED)
		return known_or_zero(r->swapped);
	return figure == FIG_COMMITTED && !r->prot ? 0 : region_size(r);
}

static int compare_regions(const void *a, const void *b, void *context)
{
	const struct region *x = *(const struct region *const *)a;
	const struct region *y = *(const struct region *const *)b;
	const struct order *order = context;
	int result;

	if (order->key == SORT_SIZE)
		result = COMPARE(region_figure(y, order->by), region_figure(x, order->by));
	else if (order->key == SORT_SITE)
		result = COMPARE(region_owner(x), region_owner(y));
	else
		result = strcmp(x->category, y->category);
	return result ?: COMPARE(x->start, y->start);
}

const struct region **rank_regions(const struct profile *p, enum figure by, enum sort_key key)
{
	const struct region **list = new_array(p->nr_regions, sizeof(const struct region *));
	struct order order = { by, key };

	for (size_t i = 0; i < p->nr_regions; i++)
		list[i] = &p->regions[i];
	if (key != SORT_DEFAULT && key != SORT_ADDRESS)
		qsort_r(list, p->nr_regions, sizeof(const struct region *), compare_regions,
			&order);
	return list;
}

static int compare_children(const void *a, const void *b)
{
	const struct child *x = *(const struct child *const *)a,
			   *y = *(const struct child *const *)b;
	int result = COMPARE(known_or_zero(y->usage.peak_committed),
			     known_or_zero(x->usage.peak_committed));

	return result ?: COMPARE(x->id, y->id);
}

const struct child **rank_children(const struct profile *p)
{
	const struct child **list = new_array(p->nr_children, sizeof(const struct child *));

	for (size_t i = 0; i < p->nr_children; i++)
		list[i] = &p->children[i];
	qsort(list, p->nr_children, sizeof(const struct child *), compare_children);
	return list;
}
