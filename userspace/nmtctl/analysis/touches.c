// SPDX-License-Identifier: GPL-2.0-only
/*
 * The page tables say exactly how much some memory has gained, and touches say roughly who did it.
 * So they are weighed for one *area* at a time, which is a heap or else the mappings of one site, and
 * touches are never given more than their area has gained.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/heaps.h"
#include "analysis/short_stack.h"
#include "analysis/touches.h"
#include "util/alloc.h"
#include "util/glob.h"

#define MIN_TOUCHED (1LL << 20) /* fewer samples than this say too little */
#define ALLOCATOR_DEPTH 16

/* Areas are numbered by their heap, and then by their claim. */
#define AREA_SIZE_CLASSES HEAP_NONE /* the heap of an allocator that keeps each size apart */

/* What one site's touches in one area have gained. */
struct toucher {
	const struct site *site;
	size_t area;
	int64_t bytes, unused;
};

struct area {
	struct claim **claims;
	struct toucher *touchers;
	size_t nr_claims, nr_touchers;
	struct gain gain;
};

struct survey {
	struct claims *claims;
	const struct profile *p;
	bool has_blocks, has_size_classes, knows_touches;
	struct toucher *touchers;
	size_t nr_touchers;
	struct idmap index;
	struct touch_shares out;
};

/* In such a heap a leak needs pages of its own. In glibc's it fills the holes that others have left. */
static bool is_size_class_heap(const struct site *mapper, enum heap heap, bool is_loaded)
{
	if (heap != HEAP_MALLOC || is_loaded)
		return heap == HEAP_MALLOC;
	for (size_t i = 0; i < MIN(mapper->nr_frames, ALLOCATOR_DEPTH); i++)
		if (mapper->frames[i].function &&
		    glob_matches("@(je_*|_rjem_*|?(_)mi_*|*tcmalloc*|TCMalloc*)",
				 mapper->frames[i].function))
			return true;
	return false;
}

void mark_touching_sites(struct profile *p)
{
	bool is_loaded = p->loaded_malloc == LOADED_SIZE_CLASSES;
	bool other_allocator = has_other_allocator(p);
	uint64_t *most = new_array(p->nr_sites, sizeof(*most));

	for (const struct touch *touch = p->touches; touch < p->touches + p->nr_touches; touch++) {
		const struct region *r = profile_find_region(p, touch->address);
		const struct site *mapper = r ? profile_find_site(p, region_owner(r)) : NULL;
		struct site *site = profile_find_site(p, touch->site);
		enum heap heap;

		if (!site || !mapper || touch->bytes <= most[site - p->sites])
			continue;
		most[site - p->sites] = touch->bytes;
		heap = mapper->nr_frames ? mapper->extends : heap_of_region(r, other_allocator);
		site->fills = is_size_class_heap(mapper, heap, is_loaded) ? HEAP_NONE : heap;
	}
	free(most);
}

static size_t area_of(const struct survey *s, const struct claim *claim)
{
	if (!claim->heap)
		return NR_HEAPS + (claim - s->claims->all);
	return is_size_class_heap(claim->site, claim->heap, s->has_size_classes) ?
		       AREA_SIZE_CLASSES :
		       claim->heap;
}

static void survey_add_touches(struct survey *s, const struct profile *p, int sign)
{
	for (const struct touch *touch = p->touches; touch < p->touches + p->nr_touches; touch++) {
		const struct region *r = profile_find_region(p, touch->address);
		const struct claim *claim = r ? claims_on_region(s->claims, p, r) : NULL;
		const struct site *site = claims_site(s->claims, p, touch->site);
		struct toucher *toucher;
		size_t area, index;

		if (!claim || !site)
			continue;
		area = area_of(s, claim);
		index = idmap_index(&s->index, ID_KEY(area, site->id));
		if (index == s->nr_touchers)
			*APPEND(s->touchers, s->nr_touchers) = (struct toucher){ site, area, 0, 0 };
		toucher = &s->touchers[index];
		toucher->bytes = change_sum(toucher->bytes, sign * (int64_t)touch->bytes);
		toucher->unused = change_sum(toucher->unused, sign * (int64_t)touch->unused);
	}
}

static struct area *survey_make_areas(const struct survey *s)
{
	struct area *areas = new_array(NR_HEAPS + s->claims->count, sizeof(*areas));

	for (struct claim *c = s->claims->all; c < s->claims->all + s->claims->count; c++) {
		struct area *area = &areas[area_of(s, c)];

		area->claims =
			array_make_room(area->claims, area->nr_claims, sizeof(struct claim *));
		area->claims[area->nr_claims++] = c;
		gain_add(&area->gain, &c->gain, 1);
	}
	for (const struct toucher *t = s->touchers; t < s->touchers + s->nr_touchers; t++)
		*APPEND(areas[t->area].touchers, areas[t->area].nr_touchers) = *t;
	return areas;
}

static bool is_mostly_unused(const struct toucher *toucher)
{
	return toucher->bytes > 0 && toucher->unused > toucher->bytes / 2;
}

/* What the area's touchers have gained, where those that read alike offset each other. */
static int64_t area_touched(const struct area *area)
{
	struct shares shares = {};
	struct rows rows;
	int64_t sum;

	for (const struct toucher *t = area->touchers; t < area->touchers + area->nr_touchers; t++)
		shares_add(&shares, (struct share){ .site = t->site,
						    .figure = FIG_TOUCHED,
						    .amount = t->bytes,
						    .bare = true });
	rows = rows_from_shares(&shares);
	sum = change_between(0, rows_sum(&rows));
	rows_free(&rows);
	return sum;
}

/* The part of that in huge pages which are mostly unused, or 0 if it is too little to be a cause. */
static int64_t area_inflated(const struct area *area)
{
	int64_t sum = 0;

	for (const struct toucher *t = area->touchers; t < area->touchers + area->nr_touchers; t++)
		if (is_mostly_unused(t))
			sum = change_sum(sum, t->bytes);
	return sum >= MAX(REAL_GROWTH, gain_in_use(&area->gain) / 4) ? sum : 0;
}

static int64_t scaled(int64_t bytes, double scale)
{
	return (int64_t)MAX(MIN((double)bytes * scale, 0x1p56), -0x1p56);
}

/* Adds a share like @model for each toucher to @to, or to @huge if it is mostly unused. Either may be NULL. */
static void area_add_shares(const struct area *area, struct shares *to, struct shares *huge,
			    struct share model, double scale)
{
	int64_t in_use = gain_in_use(&area->gain);
	double swapped = in_use > 0 ? (double)MAX(area->gain.swapped, 0) / (double)in_use : 0;

	for (const struct toucher *t = area->touchers; t < area->touchers + area->nr_touchers;
	     t++) {
		bool is_huge = huge && is_mostly_unused(t);
		struct share share = model;

		share.site = t->site;
		share.figure = FIG_TOUCHED;
		share.amount = scaled(t->bytes, scale);
		share.swapped = scaled(share.amount, swapped);
		share.second = MAX(share.amount, 0);
		if (is_huge) {
			share.cause = CAUSE_HUGE_PAGES;
			share.heap = HEAP_NONE;
		}
		if (is_huge || to)
			shares_add(is_huge ? huge : to, share);
	}
}

static void area_yield(const struct area *area, int64_t bytes)
{
	for (size_t i = 0; i < area->nr_claims && bytes > 0; i++) {
		struct gain *gain = &area->claims[i]->gain;
		int64_t part = MIN(MAX(gain_in_use(gain), 0), bytes);

		claim_yield(area->claims[i], part);
		bytes -= part;
	}
}

/* Pages that it had in common with another process, and now has to itself. */
static int64_t gain_copied(const struct gain *gain)
{
	return MIN(gain->resident, 0) - gain->inherited;
}

/* Returns false unless the area has grown mostly by copy-on-write, which no claim counts. */
static bool weigh_copies(struct survey *s, const struct area *area, int64_t touched)
{
	int64_t copied = gain_copied(&area->gain);
	const struct share model = { .figure = FIG_PRIVATE, .cause = CAUSE_COPY_ON_WRITE };

	if (s->claims->sign < 0 || copied < MAX(MIN_TOUCHED, gain_in_use(&area->gain)))
		return false;
	for (size_t i = 0; !s->knows_touches && i < area->nr_claims; i++) {
		struct share share = model;

		share.site = area->claims[i]->site;
		share.amount = gain_copied(&area->claims[i]->gain);
		shares_add(&s->out.stacks, share);
	}
	/* Without touches to match, it was the other process that wrote to the pages, or ended. */
	if (touched - MAX(gain_in_use(&area->gain), 0) < MIN_TOUCHED)
		return false;
	copied = MIN(copied, touched - MAX(gain_in_use(&area->gain), 0));
	area_add_shares(area, &s->out.stacks, NULL, model, (double)copied / (double)touched);
	return true;
}

static const char *own_function(const struct site *site)
{
	const struct short_stack stack = short_stack_of(site);

	return stack.count ? stack.frames[stack.own]->function : NULL;
}

static bool passes_through(const struct site *site, const char *function)
{
	for (size_t i = 0; !same_name(function, "main") && i < site->nr_frames; i++)
		if (same_name(site->frames[i].function, function))
			return true;
	return false;
}

/* Whether most touches come from code that has nothing to do with the call that mapped the memory. */
static bool is_filled_by_others(const struct area *area, const struct site *mapper, int64_t touched)
{
	const char *maps = own_function(mapper);
	int64_t others = 0;

	for (const struct toucher *t = area->touchers; t < area->touchers + area->nr_touchers;
	     t++) {
		const char *touches = own_function(t->site);

		if (!same_name(maps, touches) && !passes_through(t->site, maps ?: "") &&
		    !passes_through(mapper, touches ?: ""))
			others = change_sum(others, t->bytes);
	}
	return others > touched / 2;
}

/* Whether the mappings of one site are an arena, and not memory that the site holds for itself. */
static bool is_arena(const struct survey *s, const struct area *area, int64_t touched)
{
	const struct site *mapper = area->claims[0]->site;
	bool is_sparse = gain_in_use(&area->gain) < area->gain.committed / 4 * 3;

	if (s->has_blocks && mapper->maps_blocks)
		return false;
	if (gain_figure(&area->gain) == FIG_RESIDENT || mapper->kind == SITE_BEFORE_ATTACH)
		return true;
	/* An arena that has killed its process may well be full. */
	if (s->p->process.state == STATE_OOM_KILLED && mapper->usage.count == 1)
		is_sparse = true;
	return is_sparse && touched >= REAL_GROWTH && !mapper->path &&
	       !same_name(mapper->category, CATEGORY_STACK) &&
	       is_filled_by_others(area, mapper, touched);
}

/* Gives the area's growth to its touchers. What was only mapped no longer counts. */
static void weigh_by_touches(struct survey *s, const struct area *area, int64_t touched)
{
	int64_t in_use = gain_in_use(&area->gain);
	int64_t error = sampling_error(touched, known_or_zero(s->p->process.touch_interval));

	area_add_shares(area, &s->out.stacks, area_inflated(area) ? &s->out.huge : NULL,
			(struct share){}, (double)MIN(touched, in_use) / (double)touched);
	area_yield(area, in_use - touched <= error ? in_use : touched);
	for (size_t i = 0; i < area->nr_claims; i++)
		area->claims[i]->gain.committed = 0;
	if (touched - error > 2 * in_use && in_use >= MIN_TOUCHED)
		s->out.retouched += touched - in_use;
}

/* In a heap where touches mislead, only unused huge pages are certain. */
static void weigh_heap(struct survey *s, const struct area *area, enum heap heap)
{
	int64_t inflated = area_inflated(area), room = gain_in_use(&area->gain);

	if (heap == HEAP_MALLOC && s->has_blocks)
		for (size_t i = 0; i < s->claims->count; i++)
			room = change_sum(room, -MAX(s->claims->all[i].gain.malloc, 0));
	room = MIN(inflated, room);
	if (room >= REAL_GROWTH) {
		area_add_shares(area, NULL, &s->out.huge, (struct share){},
				(double)room / (double)inflated);
		area_yield(area, room);
	} else {
		area_add_shares(area, &s->out.heaps[heap], NULL, (struct share){ .heap = heap }, 1);
	}
}

static void weigh_area(struct survey *s, const struct area *area, size_t number)
{
	int64_t touched = area->nr_touchers ? area_touched(area) : 0;
	bool is_notable = touched >= REAL_GROWTH || gain_figure(&area->gain) == FIG_RESIDENT;

	if (weigh_copies(s, area, touched) || touched < MIN_TOUCHED ||
	    gain_in_use(&area->gain) < MIN_TOUCHED / 2)
		return;
	if (number >= NR_HEAPS ? is_arena(s, area, touched) :
				 number == AREA_SIZE_CLASSES && !s->has_blocks && is_notable)
		weigh_by_touches(s, area, touched);
	else if (number < NR_HEAPS)
		weigh_heap(s, area, area->claims[0]->heap);
}

struct touch_shares yield_to_touches(struct claims *claims, bool has_blocks)
{
	const struct profile *p = claims->report->profile;
	const struct diff *d = claims->report->diff;
	struct survey s = {
		.claims = claims,
		.p = p,
		.has_blocks = has_blocks,
		.has_size_classes = p->loaded_malloc == LOADED_SIZE_CLASSES,
		.knows_touches = d ? d->total.of[FIG_TOUCHED] != UNKNOWN_CHANGE :
				     p->total.touched != UNKNOWN,
	};
	struct area *areas;

	if (s.knows_touches)
		survey_add_touches(&s, p, claims->sign);
	if (s.knows_touches && d && d->relation != RELATION_REATTACHED)
		survey_add_touches(&s, d->before, -claims->sign);
	areas = survey_make_areas(&s);
	for (size_t i = 0; i < NR_HEAPS + claims->count; i++) {
		if (areas[i].nr_claims)
			weigh_area(&s, &areas[i], i);
		free(areas[i].claims);
		free(areas[i].touchers);
	}
	free(areas);
	free(s.touchers);
	idmap_clear(&s.index);
	return s.out;
}
