// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "analysis/analysis.h"
#include "analysis/rank.h"
#include "util/alloc.h"

static void histogram_add(struct histogram *h, uint64_t size)
{
	int bucket = 63 - __builtin_clzll(size);

	h->count[bucket]++;
	h->bytes[bucket] += size;
	h->total_count++;
	h->total_bytes += size;
}

static int compare_spans(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return COMPARE(y->end - y->start, x->end - x->start) ?: COMPARE(x->start, y->start);
}

static int compare_triples(const void *a, const void *b)
{
	const struct triple *x = a, *y = b;

	return COMPARE(y->end - y->start, x->end - x->start) ?: COMPARE(x->start, y->start);
}

/* A copy of @spans with the largest first. */
static struct span *spans_by_size(const struct span *spans, size_t count)
{
	struct span *sorted = new_array(count, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = spans[i];
	qsort(sorted, count, sizeof(*sorted), compare_spans);
	return sorted;
}

/* Join two free spans, if what lies between is mapped throughout and, for gaps, one reservation. */
static void add_triple(struct free_space *space, const struct span *low, const struct span *high,
		       bool gaps)
{
	struct triple triple = { low->start, high->end, { low->end, high->start, NULL }, 0, false };

	for (const struct region *r = low->region; r < high->region; r++) {
		if (gaps && !same_reservation(r, r + 1))
			return;
		if (r->start < low->end)
			continue;
		if (!triple.nr_regions++ || region_size(r) > region_size(triple.middle.region))
			triple.middle.region = r;
		triple.immovable |= region_is_immovable(r);
	}
	if (triple.nr_regions)
		*APPEND(space->triples, space->nr_triples) = triple;
}

static void finish_space(struct free_space *space, bool gaps)
{
	for (size_t i = 0; i < space->nr_spans; i++) {
		histogram_add(&space->sizes, space->spans[i].end - space->spans[i].start);
		if (i)
			add_triple(space, &space->spans[i - 1], &space->spans[i], gaps);
	}
	space->largest = spans_by_size(space->spans, space->nr_spans);
	if (space->nr_triples)
		qsort(space->triples, space->nr_triples, sizeof(*space->triples), compare_triples);
}

static bool hold_the_same(const struct region *a, const struct region *b)
{
	return a->end == b->start && same_name(a->category, b->category) &&
	       same_name(a->path, b->path) && same_name(a->tag, b->tag) &&
	       a->stack_tid == b->stack_tid &&
	       (a->path || a->stack_tid != NO_ID || same_reservation(a, b) ||
		region_owner(a) == region_owner(b));
}

static void add_span(struct span **spans, size_t *count, const struct region *r, bool joins)
{
	if (joins && *count)
		(*spans)[*count - 1].end = r->end;
	else
		*APPEND(*spans, *count) = (struct span){ r->start, r->end, r };
}

/* A run is named after its largest committed region, if it has one. */
static void add_to_runs(struct layout *l, const struct region *r, bool joins)
{
	struct span *run;

	add_span(&l->runs, &l->nr_runs, r, joins);
	run = &l->runs[l->nr_runs - 1];
	if (r->prot && (!run->region->prot || region_size(r) > region_size(run->region)))
		run->region = r;
}

struct layout *layout_new(const struct profile *p)
{
	struct layout *l = new_array(1, sizeof(*l));

	l->profile = p;
	l->largest = rank_regions(p, FIG_RESERVED, SORT_SIZE);
	for (size_t i = 0; i < p->nr_regions; i++) {
		const struct region *r = &p->regions[i];

		histogram_add(&l->sizes, region_size(r));
		add_to_runs(l, r, i && hold_the_same(r - 1, r));
		if (i && r[-1].end < r->start)
			*APPEND(l->holes.spans, l->holes.nr_spans) =
				(struct span){ r[-1].end, r->start, r };
		if (!r->prot)
			add_span(&l->gaps.spans, &l->gaps.nr_spans, r,
				 i && !r[-1].prot && same_reservation(r - 1, r));
	}
	l->largest_runs = spans_by_size(l->runs, l->nr_runs);
	finish_space(&l->holes, false);
	finish_space(&l->gaps, true);
	return l;
}

static void free_space(struct free_space *space)
{
	free(space->spans);
	free(space->largest);
	free(space->triples);
}

void layout_free(struct layout *l)
{
	free_space(&l->holes);
	free_space(&l->gaps);
	free(l->runs);
	free(l->largest_runs);
	free(l->largest);
	free(l);
}
