// SPDX-License-Identifier: GPL-2.0-only
/*
 * One culprit is often many sites: recursion makes one for each depth, a JVM reaches it from
 * interpreted and from compiled code, and it may have a hundred callers. So every list is grouped
 * first, and only then ranked and cut.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/rows.h"
#include "analysis/short_stack.h"
#include "profile/frame.h"
#include "util/alloc.h"

#define DISTINCT_ROWS 10 /* this many rows never look alike, even on a narrow screen */
#define MAX_PARTS 5
#define MINOR_PART 20 /* one with less than this fraction of a joined row is not named */
#define STANDS_OUT 4 /* a caller does with over a quarter of the sum, or four times the mean */

/* A share on its way into a row. */
struct member {
	struct share share;
	struct short_stack stack;
	size_t group;
};

/* The groups that are alike up to the program's own function, and differ in who called it. */
struct function {
	size_t first_group, nr_groups;
	int64_t sum, largest;
};

void shares_add(struct shares *shares, struct share share)
{
	if (change_or_zero(share.amount))
		*APPEND(shares->all, shares->count) = share;
}

struct share site_share(const struct site *site, enum figure figure, int64_t amount)
{
	struct share share = { .site = site, .figure = figure, .amount = amount };

	if (figure_has(figure_base(figure), FIGURE_OF_REGIONS))
		share.heap = site->extends;
	else if (figure_base(figure) == FIG_TOUCHED)
		share.heap = site->fills;
	return share;
}

/* Numbers what has the same @names, which it frees, and the same kind of share. */
static size_t number_of(struct strmap *numbers, const struct share *share, char *names)
{
	char *key = new_string("%d %d %d %d %s %s", share->figure, share->heap, share->cause,
			       !!share->site->path, share->site->tag ?: "", names);
	size_t number = strmap_get(numbers, key)->value;

	free(key);
	free(names);
	return number;
}

static bool has_many_like_callers(const struct function *f)
{
	return f->nr_groups && f->largest <= f->sum / STANDS_OUT &&
	       f->largest / STANDS_OUT <= f->sum / (int64_t)f->nr_groups;
}

/*
 * A function that takes about as much for each of many callers is itself the culprit, so its groups
 * become one. Where one caller stands out, the function is more likely a helper, and they stay apart.
 */
static void join_callers(struct member *members, size_t count, size_t nr_groups)
{
	struct function *functions = new_array(nr_groups, sizeof(*functions));
	size_t *function_of = new_array(nr_groups, sizeof(*function_of)), seen = 0;
	int64_t *sums = new_array(nr_groups, sizeof(*sums));
	struct strmap numbers = {};

	for (const struct member *m = members; m < members + count; m++) {
		sums[m->group] = change_sum(sums[m->group], m->share.amount);
		if (m->group == seen)
			function_of[seen++] =
				number_of(&numbers, &m->share,
					  short_stack_names(&m->stack, m->stack.own + 1));
	}
	for (size_t group = 0; group < nr_groups; group++) {
		struct function *f = &functions[function_of[group]];

		if (sums[group] <= 0)
			continue;
		if (!f->nr_groups++)
			f->first_group = group;
		f->sum = change_sum(f->sum, sums[group]);
		f->largest = MAX(f->largest, sums[group]);
	}
	for (struct member *m = members; m < members + count; m++)
		if (m->stack.count && has_many_like_callers(&functions[function_of[m->group]]))
			m->group = functions[function_of[m->group]].first_group;
	strmap_clear(&numbers);
	free(sums);
	free(function_of);
	free(functions);
}

/* The row's stack keeps only the frames that all of its sites share. */
static void row_add_site(struct row *row, const struct member *m)
{
	size_t common = short_stack_common(&row->stack, &m->stack);

	row->stack.goes_on |= m->stack.goes_on || common < MAX(row->stack.count, m->stack.count);
	row->stack.count = common;
	row->stack.needed = MIN(row->stack.needed, common);
	if (row->second != UNKNOWN)
		row->second += known_or_zero(m->share.second);
	row->sites = array_make_room(row->sites, row->nr_sites, sizeof(const struct site *));
	row->sites[row->nr_sites++] = m->share.site;
}

/* Adds a row for the members of one group, the heaviest first, unless they add up to nothing. */
static struct row *rows_add_group(struct rows *rows, const struct member *members, size_t count)
{
	const struct share *first = &members->share;
	int64_t amount = 0, swapped = 0;
	struct row *row;

	for (size_t i = 0; i < count; i++) {
		amount = change_sum(amount, members[i].share.amount);
		swapped = change_sum(swapped, members[i].share.swapped);
	}
	if (amount <= 0 || first->amount <= 0)
		return NULL;
	row = APPEND(rows->all, rows->count);
	*row = (struct row){
		.figure = first->figure,
		.amount = amount,
		.second = first->second == UNKNOWN ? UNKNOWN : 0,
		.swapped = MIN(MAX(swapped, 0), amount),
		.heap = first->heap,
		.cause = first->cause,
		.stack = members->stack,
		.origin = site_origin(first->site),
		.is_cut = site_is_cut(first->site),
	};
	for (size_t i = 0; i < count && members[i].share.amount > 0; i++)
		row_add_site(row, &members[i]);
	row->nr_alike = row->nr_sites;
	return row;
}

static int compare_members(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	if (x->group != y->group)
		return COMPARE(x->group, y->group);
	return COMPARE(y->share.amount, x->share.amount) ?:
		       COMPARE(x->share.site->id, y->share.site->id);
}

/* How many of the sorted members are in the group of the first. */
static size_t group_length(const struct member *members, size_t count)
{
	size_t length = 1;

	while (length < count && members[length].group == members->group)
		length++;
	return length;
}

static struct short_stack callers_from(const struct short_stack *stack, size_t first)
{
	struct short_stack callers = {
		.count = stack->count - first,
		.needed = 1,
		.gaps = stack->gaps >> first & ~1U,
		.goes_on = stack->goes_on,
	};

	memcpy(callers.frames, stack->frames + first, callers.count * sizeof(const struct frame *));
	return callers;
}

/* Where the sites part early, the row alone would not say who called it. This uses up @members. */
static void row_add_callers(struct row *row, struct member *members, size_t count)
{
	struct strmap numbers = {};
	size_t kept = 0;

	if (row->nr_sites == 1 || row->stack.count > row->stack.own + 2)
		return;
	for (size_t i = 0; i < count; i++) {
		struct member m = members[i];

		if (m.stack.count <= row->stack.count)
			continue;
		m.stack = callers_from(&m.stack, row->stack.count);
		m.group = number_of(&numbers, &m.share, short_stack_names(&m.stack, 1));
		members[kept++] = m;
	}
	qsort(members, kept, sizeof(*members), compare_members);
	for (size_t i = 0, length; i < kept; i += length) {
		struct row *part;

		length = group_length(members + i, kept - i);
		part = rows_add_group(&row->parts, members + i, length);
		if (part)
			part->preface = must(strdup("of it for"));
	}
	rows_rank(&row->parts);
	rows_cut(&row->parts, MAX_PARTS);
	strmap_clear(&numbers);
}

static void row_describe(struct row *row, bool bare)
{
	if (row->cause == CAUSE_COPY_ON_WRITE)
		row->preface = must(strdup(row->figure == FIG_TOUCHED ? "copy-on-write by" :
									"no longer shared, in"));
	else if (row->cause == CAUSE_HUGE_PAGES)
		row->preface = new_string("Transparent huge pages%s",
					  row->stack.count ? ", barely used by" : "");
	else if (row->heap)
		row->preface = new_string("%s%s", heap_names[row->heap],
					  row->stack.count ? ", only extended by" : "");
	else if (!bare)
		row->lead = sites_contents(row->sites, row->nr_sites);
}

struct rows rows_from_shares(struct shares *shares)
{
	struct member *members = new_array(shares->count, sizeof(*members));
	struct strmap numbers = {};
	struct rows rows = {};

	for (size_t i = 0; i < shares->count; i++) {
		struct member *m = &members[i];

		m->share = shares->all[i];
		m->stack = short_stack_of(m->share.site);
		m->group =
			number_of(&numbers, &m->share, short_stack_key(m->share.site, &m->stack));
	}
	join_callers(members, shares->count, numbers.count);
	qsort(members, shares->count, sizeof(*members), compare_members);
	for (size_t i = 0, length; i < shares->count; i += length) {
		struct row *row;

		length = group_length(members + i, shares->count - i);
		row = rows_add_group(&rows, members + i, length);
		if (!row)
			continue;
		row_describe(row, members[i].share.bare);
		row_add_callers(row, members + i, length);
	}
	rows_rank(&rows);
	strmap_clear(&numbers);
	free(members);
	free(shares->all);
	*shares = (struct shares){};
	return rows;
}

struct row rows_join(struct rows *rows, uint64_t amount)
{
	struct row row = rows->all[0];
	size_t named = 0;

	rows_free(&row.parts);
	row.amount = amount;
	memmove(rows->all, rows->all + 1, --rows->count * sizeof(row));
	for (struct row *part = rows->all; part < rows->all + rows->count; part++) {
		for (size_t i = 0; i < part->nr_sites; i++) {
			row.sites = array_make_room(row.sites, row.nr_sites,
						    sizeof(const struct site *));
			row.sites[row.nr_sites++] = part->sites[i];
		}
		row.second += part->second;
		part->amount = MIN(part->amount, amount);
		free(part->preface);
		part->preface = must(strdup(part->stack.count ? "of it by" : "of it"));
		named += part->amount >= amount / MINOR_PART;
	}
	rows_cut(rows, MIN(named, MAX_PARTS));
	row.parts = *rows;
	return row;
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return COMPARE(y->amount, x->amount) ?: COMPARE(x->sites[0]->id, y->sites[0]->id);
}

void rows_rank(struct rows *rows)
{
	size_t count = MIN(rows->count, DISTINCT_ROWS);

	if (!count)
		return;
	qsort(rows->all, rows->count, sizeof(*rows->all), compare_rows);
	for (struct row *row = rows->all; row < rows->all + count; row++) {
		for (const struct row *other = rows->all; other < rows->all + count; other++) {
			size_t common = short_stack_common(&row->stack, &other->stack);

			if (other != row && other->figure == row->figure && !row->lead &&
			    common < MAX(row->stack.count, other->stack.count))
				row->stack.needed =
					MAX(row->stack.needed, MIN(common + 1, row->stack.count));
		}
	}
}

uint64_t rows_sum(const struct rows *rows)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < rows->count; i++)
		sum += rows->all[i].amount;
	return sum;
}

void rows_cut(struct rows *rows, size_t count)
{
	while (rows->count > count) {
		struct row *row = &rows->all[--rows->count];

		rows_free(&row->parts);
		free(row->inner);
		free(row->sites);
		free(row->preface);
		free(row->lead);
	}
}

void rows_free(struct rows *rows)
{
	rows_cut(rows, 0);
	free(rows->all);
	*rows = (struct rows){};
}
