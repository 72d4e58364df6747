// SPDX-License-Identifier: GPL-2.0-only
/* The table of categories or threads. In a diff each amount is followed by its change. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/text.h"
#include "util/alloc.h"

#define NAME_MIN_WIDTH 13

struct table_row {
	char *name;
	struct usage usage;
	struct delta delta;
	bool peaks;
};

struct column {
	enum figure figure, peak; /* FIG_NONE where there is no peak */
	const char *title;
	int width, change_width; /* 0 where not shown */
};

struct table {
	struct table_row *rows;
	size_t nr_rows;
	struct column columns[8];
	bool shows_private, shows_touched;
	int name_width;
};

struct short_text figure_text(const struct term *t, enum figure figure, uint64_t value)
{
	return figure_has(figure, FIGURE_IS_COUNT) ? count_text(value) : bytes_text(t, value);
}

struct short_text figure_change(const struct term *t, enum figure figure, int64_t change)
{
	struct short_text text = {};

	if (change_or_zero(change) && figure_has(figure, FIGURE_IS_COUNT))
		snprintf(text.s, sizeof(text.s), "%c%.30s", change < 0 ? '-' : '+',
			 count_text(llabs(change)).s);
	else if (change_or_zero(change))
		text = change_text(change, t->style->scale);
	return text;
}

static char *thread_title(uint32_t tid, const char *name, bool alive)
{
	if (tid == NO_ID)
		return must(strdup("(not known)"));
	return new_string("%u%s%s%s", tid, name ? " " : "", name ?: "", alive ? "" : " (ended)");
}

static struct table_row group_row(const struct profile *p, const struct diff *d, bool threads,
				  size_t i)
{
	struct group_change c = d ? (threads ? d->threads : d->categories)[i] :
				    group_at(p, threads, i);

	return (struct table_row){
		.name = threads ? thread_title(c.tid, c.name, c.alive) : must(strdup(c.name)),
		.usage = c.usage,
		.delta = c.delta,
	};
}

static void merge_row(struct table_row *sum, const struct table_row *row)
{
	for_each_figure(f, FIGURE_ADDS_UP) {
		if (sum->usage.of[f] != UNKNOWN)
			sum->usage.of[f] += known_or_zero(row->usage.of[f]);
		sum->delta.of[f] = (int64_t)((uint64_t)change_or_zero(sum->delta.of[f]) +
					     (uint64_t)change_or_zero(row->delta.of[f]));
	}
}

/* Rows past @max_rows are summed in one, so that the columns still add up. */
static void add_groups(struct table *table, const struct profile *p, const struct diff *d,
		       bool threads, size_t max_rows)
{
	size_t count = threads ? p->nr_threads : p->nr_categories;

	if (d)
		count = threads ? d->nr_threads : d->nr_categories;
	for (size_t i = 0; i < count; i++) {
		struct table_row row = group_row(p, d, threads, i);

		if (i == max_rows && count > max_rows + 1) {
			free(row.name);
			row.name = new_string("(%s more)", count_text(count - i).s);
		}
		if (i <= max_rows) {
			*APPEND(table->rows, table->nr_rows) = row;
		} else {
			merge_row(&table->rows[max_rows], &row);
			free(row.name);
		}
	}
}

static struct short_text cell_text(const struct term *t, const struct table_row *row,
				   const struct column *c)
{
	if (row->peaks && c->peak == FIG_NONE)
		return (struct short_text){};
	return bytes_text(t, row->usage.of[row->peaks ? c->peak : c->figure]);
}

static struct short_text cell_change(const struct term *t, const struct table_row *row,
				     const struct column *c)
{
	return figure_change(t, c->figure, row->delta.of[c->figure]);
}

static bool column_matters(const struct table *table, const struct column *c,
			   const struct table_row *total)
{
	if (c->figure == FIG_PRIVATE || c->figure == FIG_TOUCHED)
		return total->usage.of[c->figure] != UNKNOWN &&
		       (c->figure == FIG_PRIVATE ? table->shows_private : table->shows_touched);
	if (c->figure == FIG_SWAPPED || c->figure == FIG_ARENA)
		return known_or_zero(total->usage.of[c->figure]) ||
		       change_or_zero(total->delta.of[c->figure]);
	return c->figure != FIG_MALLOC || total->usage.malloc != UNKNOWN;
}

static void measure(const struct term *t, struct table *table, const struct table_row *total)
{
	int room = (int)t->style->columns;

	for (struct column *c = table->columns; c < table->columns + ARRAY_SIZE(table->columns);
	     c++) {
		if (!column_matters(table, c, total))
			continue;
		for (const struct table_row *row = table->rows; row < table->rows + table->nr_rows;
		     row++) {
			int change = (int)strlen(cell_change(t, row, c).s);

			c->width = MAX(c->width, 2 + (int)strlen(cell_text(t, row, c).s));
			c->change_width = MAX(c->change_width, change ? 1 + change : 0);
		}
		c->width = MAX(c->width, 2 + (int)strlen(c->title) - c->change_width);
		room -= c->width + c->change_width;
	}
	for (size_t i = 0; i < table->nr_rows; i++)
		table->name_width = MAX(table->name_width, name_width(table->rows[i].name));
	table->name_width = MAX(MIN(table->name_width, room), NAME_MIN_WIDTH);
}

static void put_row(const struct term *t, const struct table *table, const struct table_row *row)
{
	int owed = 0; /* spaces are held back, so that no line ends in them */

	term_pad(t, row->name, table->name_width);
	for (size_t i = 0; i < ARRAY_SIZE(table->columns); i++) {
		const struct column *c = &table->columns[i];
		const struct short_text parts[] = { cell_text(t, row, c), cell_change(t, row, c) };
		const int widths[] = { c->width, c->change_width };

		for (size_t j = 0; j < ARRAY_SIZE(parts) && c->width; j++) {
			owed += widths[j];
			if (*parts[j].s) {
				fprintf(t->out, "%*s", owed, parts[j].s);
				owed = 0;
			}
		}
	}
	fputc('\n', t->out);
}

static void put_titles(const struct term *t, const struct table *table)
{
	fputc('\n', t->out);
	term_ink(t, INK_BOLD);
	term_pad(t, t->style->by_thread ? "THREAD" : "CATEGORY", table->name_width);
	for (size_t i = 0; i < ARRAY_SIZE(table->columns); i++) {
		const struct column *c = &table->columns[i];

		if (c->width)
			fprintf(t->out, "%*s", c->width + c->change_width, c->title);
	}
	term_ink(t, INK_PLAIN);
	fputc('\n', t->out);
}

void text_table(const struct term *t, const struct profile *p, const struct diff *d,
		size_t max_rows)
{
	bool sampled = p->process.malloc_mode == MALLOC_SAMPLED;
	struct table_row total = { .name = must(strdup("Total")), .usage = p->total };
	struct table table = {
		.columns = {
			{ .figure = FIG_RESERVED, FIG_PEAK_RESERVED, "RESERVED" },
			{ .figure = FIG_COMMITTED, FIG_PEAK_COMMITTED, "COMMITTED" },
			{ .figure = FIG_RESIDENT, FIG_PEAK_RESIDENT, "RESIDENT" },
			{ .figure = FIG_PRIVATE, FIG_NONE, "PRIVATE" },
			{ .figure = FIG_TOUCHED, FIG_NONE, "~TOUCHED" },
			{ .figure = FIG_SWAPPED, FIG_NONE, "SWAPPED" },
			{ .figure = FIG_MALLOC, FIG_PEAK_MALLOC, sampled ? "~MALLOC" : "MALLOC" },
			{ .figure = FIG_ARENA, FIG_NONE, "ARENA" },
		},
		.shows_private = t->style->by == FIG_PRIVATE || sharing_matters(p, d),
		.shows_touched = !t->style->by_thread && (t->style->by == FIG_TOUCHED ||
							  (!d && p->process.state != STATE_LIVE)),
	};

	if (d)
		total.delta = d->total;
	add_groups(&table, p, d, t->style->by_thread, max_rows);
	*APPEND(table.rows, table.nr_rows) = total;
	if (!d)
		*APPEND(table.rows, table.nr_rows) = (struct table_row){
			.name = must(strdup("Peak")), .usage = p->total, .peaks = true
		};
	measure(t, &table, &total);
	put_titles(t, &table);
	for (size_t i = 0; i < table.nr_rows; i++) {
		put_row(t, &table, &table.rows[i]);
		free(table.rows[i].name);
	}
	free(table.rows);
}
