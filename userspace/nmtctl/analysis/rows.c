// SPDX-License-Identifier: GPL-2.0-only
/*
 * One culprit is often many sites: recursion makes one for each depth, and a JVM reaches it from
 * interpreted and from compiled code. So every list is grouped first, and only then ranked and cut.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/rows.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/units.h"

/* Stacks read alike if they agree in what a row has room for on a screen of 100 columns. */
#define KEY_WIDTH 78
#define KEY_MIN_FRAMES 2
#define ARROW_WIDTH 3
#define DISTINCT_ROWS 10 /* this many rows never look alike, even on a narrow screen */

void shares_add(struct shares *shares, struct share share)
{
	if (known_or_zero(share.amount))
		*APPEND(shares->all, shares->count) = share;
}

static struct short_stack short_stack_of(const struct site *site)
{
	struct short_stack stack = {};

	for (size_t i = 0; i < site->nr_frames && !stack.goes_on; i++) {
		if (!site->frames[i].telling)
			continue;
		if (stack.count == SHORT_STACK_FRAMES)
			stack.goes_on = true;
		else
			stack.frames[stack.count++] = &site->frames[i];
	}
	return stack;
}

static bool frames_read_alike(const struct frame *a, const struct frame *b)
{
	char *x, *y;
	bool alike;

	if (a->function && a->function == b->function)
		return true;
	x = frame_short_name(a);
	y = frame_short_name(b);
	alike = !strcmp(x, y);
	free(x);
	free(y);
	return alike;
}

static size_t count_common_frames(const struct short_stack *a, const struct short_stack *b)
{
	size_t count = 0;

	while (count < MIN(a->count, b->count) &&
	       frames_read_alike(a->frames[count], b->frames[count]))
		count++;
	return count;
}

/* Shares with equal keys go into one row. */
static char *share_key(const struct share *share, const struct short_stack *stack)
{
	const struct site *site = share->site;
	size_t size, width = 0, used;
	char *key = NULL;
	FILE *out = must(open_memstream(&key, &size));

	fprintf(out, "%d %d %s", share->figure, site->kind, site->tag ?: "");
	if (share->grew_inside || site->path_count || site->ended_stacks)
		fprintf(out, "\nonly %u", site->id);
	for (used = 0; used < stack->count; used++) {
		char *name = frame_short_name(stack->frames[used]);

		width += strlen(name) + (used ? ARROW_WIDTH : 0);
		if (width > KEY_WIDTH && used >= KEY_MIN_FRAMES) {
			free(name);
			break;
		}
		fprintf(out, "\n%s", name);
		free(name);
	}
	fputs(used < stack->count ? "\n..." : "\n", out);
	fputs(used == stack->count && site_is_cut(site) ? "cut" : "", out);
	return must(fclose(out) ? NULL : key);
}

/* The row's stack keeps only the frames that all of its sites share. */
static void row_add_share(struct row *row, const struct share *share,
			  const struct short_stack *stack)
{
	size_t common = count_common_frames(&row->stack, stack);

	row->stack.goes_on |= stack->goes_on || common < MAX(row->stack.count, stack->count);
	row->stack.count = common;
	row->amount += share->amount;
	if (row->second != UNKNOWN)
		row->second += known_or_zero(share->second);
	row->sites = array_make_room(row->sites, row->nr_sites, sizeof(const struct site *));
	row->sites[row->nr_sites++] = share->site;
}

static int compare_shares(const void *a, const void *b)
{
	const struct share *x = a, *y = b;

	return COMPARE(y->amount, x->amount) ?: COMPARE(x->site->id, y->site->id);
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return COMPARE(y->amount, x->amount) ?: COMPARE(x->sites[0]->id, y->sites[0]->id);
}

static void find_needed_frames(struct rows *rows)
{
	size_t count = MIN(rows->count, DISTINCT_ROWS);

	for (struct row *row = rows->all; row < rows->all + count; row++) {
		for (const struct row *other = rows->all; other < rows->all + count; other++) {
			size_t common = count_common_frames(&row->stack, &other->stack);

			if (other != row && other->figure == row->figure && !row->lead &&
			    common < MAX(row->stack.count, other->stack.count))
				row->stack.needed =
					MAX(row->stack.needed, MIN(common + 1, row->stack.count));
		}
	}
}

struct rows rows_from_shares(struct shares *shares)
{
	struct strmap keys = {};
	struct rows rows = {};

	if (!shares->count)
		return rows;
	qsort(shares->all, shares->count, sizeof(*shares->all), compare_shares);
	for (const struct share *s = shares->all; s < shares->all + shares->count; s++) {
		struct short_stack stack = short_stack_of(s->site);
		char *key = share_key(s, &stack);
		size_t index = strmap_get(&keys, key)->value;

		if (index == rows.count)
			*APPEND(rows.all, rows.count) = (struct row){
				.figure = s->figure,
				.second = s->second == UNKNOWN ? UNKNOWN : 0,
				.lead = s->bare ? NULL : site_contents(s->site),
				.stack = stack,
				.grew_inside = s->grew_inside,
			};
		row_add_share(&rows.all[index], s, &stack);
		free(key);
	}
	qsort(rows.all, rows.count, sizeof(*rows.all), compare_rows);
	find_needed_frames(&rows);
	strmap_clear(&keys);
	free(shares->all);
	*shares = (struct shares){};
	return rows;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free(rows->all[i].sites);
		free(rows->all[i].lead);
	}
	free(rows->all);
	*rows = (struct rows){};
}
