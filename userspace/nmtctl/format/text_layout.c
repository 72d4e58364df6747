// SPDX-License-Identifier: GPL-2.0-only
/* `analyze` as text. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "format/schema.h"
#include "format/shade.h"
#include "format/text.h"
#include "util/alloc.h"

#define TOP_REGIONS 10
#define TOP_SPANS 5
#define TOP_NAMES 40
#define ADDRESS "%012" PRIx64
#define MAP_MARGIN 14

/* Finish the line, which has reached @column. */
static void put_label(const struct term *t, const struct profile *p, const struct region *r,
		      int column)
{
	char *label = region_label(p, r);

	term_fit(t, label, MAX((int)t->style->columns - column, 16));
	fputc('\n', t->out);
	free(label);
}

/* Returns the columns used. Even the smallest value shows. */
static int put_bar(const struct term *t, uint64_t value, uint64_t most, int width)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	unsigned int left = MAX((unsigned int)((double)value / (double)most * width * 8), 1);
	int used = 0;

	term_ink(t, INK_BAR);
	for (; left >= 8; left -= 8, used++)
		fputs(term_glyph(t, "█", "#"), t->out);
	if (left)
		fputs(term_glyph(t, eighths[left], left < 4 ? "|" : "#"), t->out);
	term_ink(t, INK_PLAIN);
	return used + !!left;
}

static void put_histogram(const struct term *t, const struct histogram *h, const char *title)
{
	int width = MAX(((int)t->style->columns - 28 - size_width(t)) / 2, 8);
	uint64_t most_count = 0, most_bytes = 0;

	for (int i = 0; i < NR_BUCKETS; i++) {
		most_count = MAX(most_count, h->count[i]);
		most_bytes = MAX(most_bytes, h->bytes[i]);
	}
	term_heading(t, "%-14s %8s %*s %*s", title, "COUNT", width, "", size_width(t) + 1, "BYTES");
	for (int i = 0; i < NR_BUCKETS; i++) {
		int used;

		if (!h->count[i])
			continue;
		fprintf(t->out, "%5s to <%-4s %8s ", size_text(1ULL << i, 0).s,
			size_text(2ULL << i, 0).s, count_text(h->count[i]).s);
		used = put_bar(t, h->count[i], most_count, width);
		fprintf(t->out, "%*s ", width - used + size_width(t) + 2,
			bytes_text(t, h->bytes[i]).s);
		put_bar(t, h->bytes[i], most_bytes, width);
		fputc('\n', t->out);
	}
}

static struct short_text site_id(const struct region *r)
{
	return size_text(region_owner(r) == NO_ID ? UNKNOWN : region_owner(r), 1);
}

static void put_used(const struct term *t, const struct layout *l)
{
	uint64_t *touched = profile_touched_by_region(l->profile);
	int width = size_width(t), touched_width = touched ? width + 4 : 0;

	term_heading(t, "== Used: %s in %s region%s", bytes_text(t, l->sizes.total_bytes).s,
		     count_text(l->sizes.total_count).s, plural(l->sizes.total_count));
	term_heading(t, "%-12s %*s %*s%*s PROT  SITE  OWNER", "LARGEST", width, "SIZE", width + 3,
		     "RESIDENT", touched_width, touched ? "~TOUCHED" : "");
	for (size_t i = 0; i < style_rows(t->style, l->profile->nr_regions, TOP_REGIONS); i++) {
		const struct region *r = l->largest[i];

		put_label(t, l->profile, r,
			  fprintf(t->out, ADDRESS " %*s %*s%*s %-4s %5s  ", r->start, width,
				  bytes_text(t, region_size(r)).s, width + 3,
				  bytes_text(t, r->resident).s, touched_width,
				  touched ? bytes_text(t, touched[r - l->profile->regions]).s : "",
				  prot_names[r->prot], site_id(r).s));
	}
	free(touched);
	put_histogram(t, &l->sizes, "REGION SIZE");
}

static void put_triples(const struct term *t, const struct profile *p,
			const struct free_space *space, const char *action)
{
	int width = size_width(t) + 1;

	term_heading(t, "%-12s %*s %*s %*s %*s", action, width, "BELOW", width, "USED", width,
		     "ABOVE", width + 2, "FREES");
	for (size_t i = 0; i < style_rows(t->style, space->nr_triples, TOP_SPANS); i++) {
		const struct triple *x = &space->triples[i];

		put_label(t, p, x->middle.region,
			  fprintf(t->out, ADDRESS " %*s %*s %*s = %*s  %s", x->middle.start, width,
				  bytes_text(t, x->middle.start - x->start).s, width,
				  bytes_text(t, x->middle.end - x->middle.start).s, width,
				  bytes_text(t, x->end - x->middle.end).s, width,
				  bytes_text(t, x->end - x->start).s,
				  x->immovable ? "(immovable) " : ""));
	}
}

static void put_free(const struct term *t, const struct layout *l, bool gaps)
{
	const struct free_space *space = gaps ? &l->gaps : &l->holes;

	term_heading(t, "== %s: %s in %s %s%s %s", gaps ? "Uncommitted" : "Free",
		     bytes_text(t, space->sizes.total_bytes).s, count_text(space->nr_spans).s,
		     gaps ? "gap" : "hole", plural(space->nr_spans),
		     gaps ? "inside reservations" : "between mappings");
	if (!space->nr_spans)
		return;
	term_heading(t, "%-25s %*s  %s", "LARGEST", size_width(t), "SIZE",
		     gaps ? "INSIDE" : "FOLLOWED BY");
	for (size_t i = 0; i < style_rows(t->style, space->nr_spans, TOP_SPANS); i++) {
		const struct span *s = &space->largest[i];

		put_label(t, l->profile, s->region,
			  fprintf(t->out, ADDRESS "-" ADDRESS " %*s  ", s->start, s->end,
				  size_width(t), bytes_text(t, s->end - s->start).s));
	}
	put_histogram(t, &space->sizes, gaps ? "GAP SIZE" : "HOLE SIZE");
	if (space->nr_triples)
		put_triples(t, l->profile, space, gaps ? "ONE UNCOMMIT" : "ONE UNMAP");
}

/* @inked is the shade whose colour is in force. */
static void put_shade(const struct term *t, const struct shading *shading, int shade, int *inked)
{
	static const char *const levels[NR_SHADES] = { "·", "▁", "▂", "▃", "▅", "▇", "█" };
	static const char *const inks[NR_SHADES] = {
		"38;5;244", "38;5;33", "38;5;37", "38;5;71", "38;5;178", "38;5;208", "38;5;196",
	};

	assert(shade >= 0 && shade < NR_SHADES);
	if (shade != *inked)
		term_ink(t, inks[shade]);
	*inked = shade;
	if (t->style->unicode && (shading->is_level || !shade))
		fputs(levels[shade], t->out);
	else
		fputc(shading->letters[shade], t->out);
}

static void put_map_note(const struct term *t, uint64_t bytes, const char *what)
{
	if (!bytes)
		return;
	term_ink(t, INK_FAINT);
	fprintf(t->out, "%*s  %s %s", MAP_MARGIN - 2, "~", size_text(bytes, 0).s, what);
	term_ink(t, INK_PLAIN);
	fputc('\n', t->out);
}

static void put_legend(const struct term *t, const struct shading *shading)
{
	for (int shade = 0; shade < NR_SHADES; shade++) {
		fputs(shade ? "  " : "", t->out);
		put_shade(t, shading, shade, &(int){ -1 });
		term_ink(t, INK_PLAIN);
		fprintf(t->out, " %s", shading->labels[shade]);
	}
	fputs("  (blank: hole)\n\n", t->out);
}

static void put_map(const struct term *t, const struct grid *grid, const struct shading *shading)
{
	struct granule *granules = new_array(grid->width, sizeof(*granules));
	struct grid_row row = {};

	term_heading(t, "== %s: %s a character, %s a row", shading->title,
		     size_text(grid->granule, 0).s, size_text(grid_row_size(grid), 0).s);
	put_legend(t, shading);
	while (grid_next(grid, &row)) {
		int inked = -1;

		put_map_note(t, row.skipped, "unmapped");
		grid_fill(grid, &row, granules);
		fprintf(t->out, ADDRESS " |", row.start);
		for (const struct granule *g = granules; g < granules + grid->width; g++)
			if (g->count)
				put_shade(t, shading, shading->grade(g, grid->granule), &inked);
			else
				fputc(' ', t->out);
		term_ink(t, INK_PLAIN);
		fputs("|\n", t->out);
		put_map_note(t, grid_folded(grid, &row), "more of the same region");
	}
	free(granules);
}

static void put_maps(const struct term *t, const struct profile *p, unsigned int views)
{
	unsigned int width = MAP_WIDTH / 2;
	struct grid grid;

	while (2 * width + MAP_MARGIN + 1 <= t->style->columns)
		width *= 2;
	grid = grid_fit(p, t->style->granularity, width, MAX(MAP_LINES + 4, t->style->rows) - 4);
	for (size_t i = 0; i < nr_shadings; i++)
		if (shading_wanted(&shadings[i], p, views, t->style))
			put_map(t, &grid, &shadings[i]);
}

static void put_name(const struct term *t, const struct profile *p, const struct span *run)
{
	const struct region *r = run->region;
	bool aged = !r->before_attach && r->age_ms != UNKNOWN;
	int column = fprintf(t->out, ADDRESS " %*s %6s %5s ", run->start, size_width(t),
			     bytes_text(t, run->end - run->start).s,
			     duration_text(aged ? r->age_ms / 1000 : UNKNOWN).s, site_id(r).s);

	term_pad(t, r->thread_name ?: size_text(r->tid == NO_ID ? UNKNOWN : r->tid, 1).s, 10);
	put_label(t, p, r, column + 10 + fprintf(t->out, " "));
}

static int compare_starts(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return COMPARE(x->start, y->start);
}

static void put_names(const struct term *t, const struct layout *l)
{
	size_t shown = style_rows(t->style, l->nr_runs, TOP_NAMES);
	struct span *runs = new_array(shown, sizeof(*runs));

	if (shown)
		memcpy(runs, l->largest_runs, shown * sizeof(*runs));
	qsort(runs, shown, sizeof(*runs), compare_starts);
	term_heading(t, "== Names: what lies where");
	term_heading(t, "%-12s %*s %6s %5s %-10s %s", "ADDRESS", size_width(t), "SIZE", "AGE",
		     "SITE", "THREAD", "WHAT");
	for (size_t i = 0; i < shown; i++)
		put_name(t, l->profile, &runs[i]);
	term_more(t, shown, l->nr_runs, "smaller range");
	free(runs);
}

void text_layout(FILE *out, const struct layout *layout, unsigned int views,
		 const struct style *style)
{
	const struct term t = { out, style };

	text_title(&t, layout->profile, NULL);
	if (views & VIEW_USED)
		put_used(&t, layout);
	if (views & VIEW_FREE) {
		put_free(&t, layout, false);
		put_free(&t, layout, true);
	}
	put_maps(&t, layout->profile, views);
	if (views & VIEW_NAMES)
		put_names(&t, layout);
}
