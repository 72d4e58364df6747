// SPDX-License-Identifier: GPL-2.0-only
/*
 * One byte can have two claims on it: that of the block which holds it, and that of the mapping in
 * which the block lies. The block is the better evidence, so a mapping is listed only for what no
 * tracked block explains. A heap is one row, since how its growth splits among the stacks that
 * extended it is a matter of chance. touches.c says where touches are better than either.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/claims.h"
#include "analysis/evidence.h"
#include "analysis/heaps.h"
#include "analysis/rows.h"
#include "analysis/short_stack.h"
#include "analysis/touches.h"
#include "util/alloc.h"

/* The sum of the claims whose stacks read alike. */
struct group {
	struct gain blocks; /* only its malloc figures count */
	struct gain mapped; /* outside the heaps */
	struct gain mapped_blocks; /* the part of @mapped that is large blocks */
	const struct site *mapper; /* one of the sites of @mapped_blocks */
};

struct weigher {
	const struct profile *p;
	struct claims claims;
	struct touch_shares touches;
	size_t *group_of; /* for each claim */
	struct group *groups;
	size_t nr_groups;
	bool has_blocks; /* malloc's blocks are known, and can explain its heap */
	bool has_pages; /* the sites' resident bytes are known */
	bool is_loss;
	bool every_row;
	uint64_t interval; /* between samples, or 0 */
};

static int64_t mapping_gain(const struct weigher *w, const struct gain *gain)
{
	int64_t amount = gain_figure(gain) == FIG_RESIDENT ? gain_in_use(gain) : gain->committed;

	/* What has clearly grown by one figure has not shrunk, whatever it has lost by the other. */
	if (w->is_loss && -MIN(gain->committed, gain_in_use(gain)) > amount / SLIGHT)
		return 0;
	return MAX(amount, 0);
}

static struct share mapping_share(const struct claim *claim, enum figure figure)
{
	bool in_use = figure == FIG_RESIDENT;

	return (struct share){
		.site = claim->site,
		.figure = figure,
		.amount = in_use ? gain_in_use(&claim->gain) : claim->gain.committed,
		.swapped = in_use ? claim->gain.swapped : 0,
		.second = MAX(gain_in_use(&claim->gain), 0),
		.heap = claim->heap,
	};
}

static void group_claims(struct weigher *w)
{
	struct strmap numbers = {};

	w->group_of = new_array(w->claims.count, sizeof(*w->group_of));
	w->groups = new_array(w->claims.count, sizeof(*w->groups));
	for (size_t i = 0; i < w->claims.count; i++) {
		const struct claim *claim = &w->claims.all[i];
		const struct short_stack stack = short_stack_of(claim->site);
		char *key = short_stack_key(claim->site, &stack);
		struct group *group;

		w->group_of[i] = strmap_get(&numbers, key)->value;
		free(key);
		group = &w->groups[w->group_of[i]];
		gain_add(&group->blocks, &claim->gain, 1);
		if (claim->heap)
			continue;
		gain_add(&group->mapped, &claim->gain, 1);
		if (claim->site->maps_blocks) {
			gain_add(&group->mapped_blocks, &claim->gain, 1);
			group->mapper = claim->site;
		}
	}
	w->nr_groups = numbers.count;
	strmap_clear(&numbers);
}

/* The blocks of a program's own allocator lie in the mappings that have their tag. */
static void yield_to_tagged_blocks(struct claims *claims)
{
	struct strmap tags = {};
	int64_t *bytes = new_array(claims->count, sizeof(*bytes));

	for (const struct claim *c = claims->all; c < claims->all + claims->count; c++) {
		if (c->site->tag && c->gain.malloc > 0) {
			size_t tag = strmap_get(&tags, c->site->tag)->value;

			bytes[tag] = change_sum(bytes[tag], c->gain.malloc);
		}
	}
	for (struct claim *c = claims->all; c < claims->all + claims->count; c++) {
		const struct strmap_entry *tag = strmap_find(&tags, c->site->category ?: "");

		if (tag && bytes[tag->value] > 0)
			bytes[tag->value] = claim_yield(c, bytes[tag->value]);
	}
	strmap_clear(&tags);
	free(bytes);
}

/* An allocator that is linked into the program has its heap in plain memory from before the attach. */
static void yield_to_homeless_blocks(struct weigher *w)
{
	const struct category *heap = profile_find_category(w->p, CATEGORY_HEAP);
	int64_t bytes = 0;

	if (w->is_loss || has_other_allocator(w->p))
		return;
	for (const struct claim *c = w->claims.all; c < w->claims.all + w->claims.count; c++)
		bytes = change_sum(bytes, c->gain.malloc);
	/* Blocks that would fit into the known heap are taken to be there. */
	if (heap)
		bytes = change_sum(bytes, change_between(heap->usage.committed, 0));
	for (struct claim *c = w->claims.all; bytes > 0 && c < w->claims.all + w->claims.count; c++)
		if (c->site->kind == SITE_BEFORE_ATTACH && !c->heap)
			bytes = claim_yield(c, bytes);
}

static bool maps_live_stacks(const struct profile *p, const struct site *site)
{
	bool leaks_stacks = site->ended_stacks &&
			    known_or_zero(p->extras.ended_stack_bytes) > GLIBC_STACK_CACHE;

	return same_name(site->category, CATEGORY_STACK) && !leaks_stacks;
}

/*
 * Each new thread commits megabytes that it never touches. That is the news only if little else
 * happened, so beside real growth the stacks count by their pages in use.
 */
static void discount_thread_stacks(struct weigher *w)
{
	struct claim *end = w->claims.all + w->claims.count;
	struct gain stacks = {}, others = {};

	for (const struct claim *c = w->claims.all; c < end; c++)
		gain_add(maps_live_stacks(w->p, c->site) ? &stacks : &others, &c->gain, 1);
	if (gain_in_use(&others) <= MAX(gain_in_use(&stacks), REAL_GROWTH))
		return;
	for (struct claim *c = w->claims.all; c < end; c++)
		if (maps_live_stacks(w->p, c->site))
			c->gain.committed = 0;
}

/* How much of the group's large blocks its malloc figure has counted already. */
static int64_t counted_as_blocks(const struct weigher *w, const struct group *group)
{
	int64_t mapped = mapping_gain(w, &group->mapped_blocks), blocks = group->blocks.malloc;

	if (!w->has_blocks || blocks <= 0)
		return 0;
	/* A mapping is its block rounded up to pages, which adds at most a sixteenth. */
	return MIN(mapped, blocks + blocks / 16 + sampling_error(mapped, w->interval));
}

/* One sample may be of any passing block, unless a mapping of its own confirms it. */
static bool is_mere_chance(const struct weigher *w, const struct group *group)
{
	return !w->every_row && !group->mapper &&
	       (uint64_t)group->blocks.malloc < w->interval + w->interval / 2;
}

static struct rows rows_of_stacks(const struct weigher *w)
{
	struct shares shares = w->touches.stacks;

	for (size_t i = 0; i < w->claims.count; i++) {
		const struct claim *claim = &w->claims.all[i];
		const struct group *group = &w->groups[w->group_of[i]];

		if (!is_mere_chance(w, group))
			shares_add(&shares,
				   site_share(claim->site, FIG_MALLOC, claim->gain.malloc));
		if (!claim->heap && mapping_gain(w, &group->mapped))
			shares_add(&shares, mapping_share(claim, gain_figure(&group->mapped)));
	}
	for (const struct group *group = w->groups; group < w->groups + w->nr_groups; group++)
		if (group->mapper && mapping_gain(w, &group->mapped))
			shares_add(&shares, site_share(group->mapper, gain_figure(&group->mapped),
						       -counted_as_blocks(w, group)));
	return rows_from_shares(&shares);
}

/* The most of the heap's gain that the blocks in the other rows can account for. */
static int64_t explained_by_blocks(const struct weigher *w)
{
	struct gain sum = {};

	for (const struct group *group = w->groups; group < w->groups + w->nr_groups; group++) {
		int64_t in_heap = group->blocks.malloc - counted_as_blocks(w, group);

		if (in_heap > 0)
			gain_add(&sum,
				 &(struct gain){ .malloc = in_heap,
						 .blocks = MAX(group->blocks.blocks, 0) },
				 1);
	}
	return sum.malloc + sum.blocks * BLOCK_OVERHEAD + sampling_error(sum.malloc, w->interval);
}

/* What is left of the heap is free space, or blocks that nmt did not see. No stack speaks for it. */
static void row_drop_stack(struct row *row)
{
	rows_free(&row->parts);
	free(row->preface);
	row->preface = must(strdup(heap_names[row->heap]));
	row->origin = "outside the tracked blocks";
	row->stack = (struct short_stack){};
	row->is_cut = false;
}

static void prefer_touchers(struct rows *extenders, struct shares *shares, int64_t amount)
{
	struct rows touchers = rows_from_shares(shares);

	if (touchers.count && rows_sum(&touchers) >= (uint64_t)amount / 2) {
		rows_free(extenders);
		*extenders = touchers;
	} else {
		rows_free(&touchers);
	}
}

static void rows_add_huge_pages(struct rows *rows, struct shares *shares)
{
	struct rows touchers = rows_from_shares(shares);

	if (touchers.count)
		*APPEND(rows->all, rows->count) = rows_join(&touchers, rows_sum(&touchers));
}

static void rows_add_heap(struct rows *rows, struct weigher *w, enum heap heap)
{
	const struct claim *end = w->claims.all + w->claims.count;
	bool has_blocks = heap == HEAP_MALLOC && w->has_blocks;
	struct shares shares = {};
	struct rows extenders;
	struct gain sum = {};
	enum figure figure;
	struct row *row;
	int64_t amount;

	for (const struct claim *claim = w->claims.all; claim < end; claim++)
		if (claim->heap == heap)
			gain_add(&sum, &claim->gain, 1);
	/* An allocator maps far ahead of its blocks, and what it has not touched costs nothing. */
	if (has_blocks && w->has_pages) {
		figure = FIG_RESIDENT;
		amount = gain_in_use(&sum);
	} else {
		figure = gain_figure(&sum);
		amount = mapping_gain(w, &sum);
	}
	if (has_blocks)
		amount -= explained_by_blocks(w);
	for (const struct claim *claim = w->claims.all; amount > 0 && claim < end; claim++)
		if (claim->heap == heap)
			shares_add(&shares, mapping_share(claim, figure));
	extenders = rows_from_shares(&shares);
	if (!extenders.count)
		return;
	/* A heap that grows inside its mappings is extended by whoever touches its new pages. */
	if (figure == FIG_RESIDENT && !has_blocks)
		prefer_touchers(&extenders, &w->touches.heaps[heap], amount);
	row = APPEND(rows->all, rows->count);
	*row = rows_join(&extenders, amount);
	row->swapped = figure == FIG_RESIDENT ? MIN(MAX(sum.swapped, 0), amount) : 0;
	if (has_blocks)
		row_drop_stack(row);
}

struct rows rows_by_best_evidence(struct report *report, const struct request *request, int sign)
{
	const struct profile *p = report->profile;
	bool comparable = !report->diff || report->diff->total.of[FIG_MALLOC] != UNKNOWN_CHANGE;
	struct weigher w = {
		.p = p,
		.claims = claims_new(report, sign),
		.has_blocks = p->process.malloc_mode != MALLOC_OFF && comparable,
		.has_pages = profile_knows_pages(p) &&
			     (!report->diff || profile_knows_pages(report->diff->before)),
		.is_loss = sign < 0,
		.every_row = request->every_row,
	};
	struct rows rows;

	if (p->process.malloc_mode == MALLOC_SAMPLED)
		w.interval = known_or_zero(p->process.sample_interval);
	if (w.has_blocks)
		yield_to_homeless_blocks(&w);
	else
		yield_to_tagged_blocks(&w.claims);
	if (report->diff && w.has_pages)
		discount_thread_stacks(&w);
	if (w.has_pages)
		w.touches = yield_to_touches(&w.claims, w.has_blocks);
	/* What was never touched has killed nobody. */
	if (w.has_pages && p->process.state == STATE_OOM_KILLED)
		for (size_t i = 0; i < w.claims.count; i++)
			w.claims.all[i].gain.committed = 0;
	if (!w.is_loss) {
		report->borrowed = w.claims.borrowed;
		report->retouched = w.touches.retouched;
	}
	group_claims(&w);
	rows = rows_of_stacks(&w);
	for (enum heap heap = HEAP_MALLOC; heap < NR_HEAPS; heap++) {
		rows_add_heap(&rows, &w, heap);
		free(w.touches.heaps[heap].all);
	}
	rows_add_huge_pages(&rows, &w.touches.huge);
	rows_rank(&rows);
	free(w.groups);
	free(w.group_of);
	claims_free(&w.claims);
	return rows;
}
