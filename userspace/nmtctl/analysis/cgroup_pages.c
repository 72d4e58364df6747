// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cgroup pays for pages, and not for mappings or blocks that nobody has touched. nmt does not know
 * which pages of a block are in use. So where a member's blocks exceed the pages that it has gained,
 * the rows that most probably are untouched give up the difference.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/claims.h"
#include "analysis/findings.h"
#include "analysis/short_stack.h"
#include "util/alloc.h"

#define SMALL_BLOCK 8192 /* up to this size, the allocator's own writes touch most of the pages */

/* What the mappings of the sites that read alike have gained. */
struct stack_gain {
	struct gain gain;
	bool maps_blocks;
	const struct row *counted_for;
};

struct stack_gains {
	struct strmap numbers;
	struct stack_gain *all;
	size_t count;
};

static struct stack_gain *stack_gain_of(struct stack_gains *gains, const struct site *site)
{
	const struct short_stack stack = short_stack_of(site);
	char *key = short_stack_key(site, &stack);
	size_t number = strmap_get(&gains->numbers, key)->value;

	free(key);
	if (number == gains->count)
		*APPEND(gains->all, gains->count) = (struct stack_gain){};
	return &gains->all[number];
}

/* Returns the pages that have come into use, whatever other stacks have given back. */
static uint64_t stack_gains_add_diff(struct stack_gains *gains, const struct diff *d)
{
	uint64_t pages = 0;

	for (const struct site_change *c = d->sites; c < d->sites + d->nr_sites; c++) {
		const struct gain gain = gain_from(&c->delta);
		struct stack_gain *sum;

		if (!gain.committed && !gain_in_use(&gain))
			continue;
		sum = stack_gain_of(gains, &c->site);
		gain_add(&sum->gain, &gain, 1);
		sum->maps_blocks |= c->site.maps_blocks;
	}
	for (size_t i = 0; i < gains->count; i++)
		pages += MAX(gain_in_use(&gains->all[i].gain), 0);
	/* A forked worker's blocks can also lie in its copies of the parent's pages. */
	return MAX(pages, (uint64_t)MAX(change_or_zero(d->total.of[FIG_PRIVATE]), 0));
}

/* What the row's own stacks have mapped and left untouched, beyond the usual slack of a heap. */
static uint64_t untouched_by(struct stack_gains *gains, const struct row *row)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < row->nr_sites; i++) {
		struct stack_gain *own = stack_gain_of(gains, row->sites[i]);
		int64_t in_use = MAX(gain_in_use(&own->gain), 0);

		if (own->counted_for != row &&
		    (own->maps_blocks || in_use < own->gain.committed / 2))
			bytes += MAX(own->gain.committed - in_use, 0);
		own->counted_for = row;
	}
	return bytes;
}

static bool has_large_blocks(const struct row *row)
{
	const struct usage *usage = &row->sites[0]->usage;

	return usage->malloc / SMALL_BLOCK > known_or_zero(usage->malloc_blocks);
}

/* Brings the blocks down towards @room. Each row gives up the same fraction of its @spare. */
static void trim_blocks(const struct rows *rows, uint64_t *bytes, const uint64_t *spare,
			uint64_t room)
{
	double over = -(double)room, all_spare = 0;

	for (size_t i = 0; i < rows->count; i++) {
		over += rows->all[i].figure == FIG_MALLOC ? (double)bytes[i] : 0;
		all_spare += (double)spare[i];
	}
	for (size_t i = 0; over > 0 && i < rows->count; i++)
		if (spare[i])
			bytes[i] = excess(bytes[i],
					  (uint64_t)((double)spare[i] * MIN(over / all_spare, 1)));
}

static void limit_blocks(const struct report *report, uint64_t *bytes)
{
	const struct rows *rows = &report->answer;
	uint64_t *spare = new_array(rows->count, sizeof(*spare));
	struct stack_gains gains = {};
	uint64_t pages = stack_gains_add_diff(&gains, report->diff), room = pages;

	for (size_t i = 0; i < rows->count; i++) {
		if (rows->all[i].figure == FIG_MALLOC)
			spare[i] = untouched_by(&gains, &rows->all[i]);
		else
			room = excess(room, bytes[i]);
		spare[i] = MIN(spare[i], bytes[i]);
	}
	trim_blocks(rows, bytes, spare, room);
	for (size_t i = 0; i < rows->count; i++)
		if (rows->all[i].figure == FIG_MALLOC)
			spare[i] = has_large_blocks(&rows->all[i]) ? bytes[i] : 0;
	trim_blocks(rows, bytes, spare, room);
	/* Small blocks are better evidence than the other rows, and so give nothing up to those. */
	for (size_t i = 0; i < rows->count; i++)
		if (rows->all[i].figure == FIG_MALLOC)
			spare[i] = bytes[i];
	trim_blocks(rows, bytes, spare, pages);
	strmap_clear(&gains.numbers);
	free(gains.all);
	free(spare);
}

uint64_t *charged_bytes_of_rows(const struct report *report)
{
	bool has_pages = report->diff->total.of[FIG_RESIDENT] != UNKNOWN_CHANGE, has_blocks = false;
	uint64_t *bytes = new_array(report->answer.count, sizeof(*bytes));

	for (size_t i = 0; i < report->answer.count; i++) {
		const struct row *row = &report->answer.all[i];

		bytes[i] = row->figure == FIG_COMMITTED && has_pages ?
				   MIN(row->amount, row->second) :
				   row->amount;
		has_blocks |= row->figure == FIG_MALLOC;
	}
	if (has_pages && has_blocks)
		limit_blocks(report, bytes);
	return bytes;
}
