// SPDX-License-Identifier: GPL-2.0-only
/* `analyze` as one picture: panels in two columns, with no scripts and no outside resources. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "format/shade.h"
#include "format/term.h"
#include "format/writers.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/units.h"

/* In pixels. */
#define PAD 24
#define CELL 7
#define LINE 12
#define MARGIN 84 /* for addresses */
#define PANEL (MARGIN + MAP_WIDTH * CELL)
#define WIDE_CELL 8 /* in the map that spans both columns */
#define PAGE (2 * PAD + MARGIN + 2 * MAP_WIDTH * WIDE_CELL)
#define LETTER 6 /* a generous mean width */
#define BAR 160

#define OTHER_COLOUR "#a0a7b0"

struct picture {
	FILE *out;
	const struct profile *p;
	struct grid grid;
	long x, y; /* where the current panel has got to */
	long top, bottom; /* of the current row of panels */
};

static const char *const shade_colours[NR_SHADES] = {
	"#cfd5dd", "#b5dcec", "#6fb9dd", "#3a8ccb", "#5a56b5", "#a8328f", "#e0452b",
};

static const char *const category_colours[] = {
	"#3a7fc4", "#ef8a2b", "#3fa45b", "#d6484b", "#8b68bd", "#2fb3bf",
	"#d977b6", "#b5b02f", "#96614f", "#27456e", "#9ccb86", "#f2c14e",
};

static void put_escaped(FILE *out, const char *text)
{
	for (const char *c = SAFE(text); *c; c++)
		if (strchr("<>&\"'", *c))
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
}

static void __attribute__((format(printf, 5, 6)))
put_text(const struct picture *pic, long x, long y, const char *class, const char *format, ...)
{
	char text[NAME_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(pic->out, "<text x=\"%ld\" y=\"%ld\" class=\"%s\">", x, y + LINE - 3, class);
	put_escaped(pic->out, text);
	fputs("</text>\n", pic->out);
}

/* A box one line high at the current height. */
static void put_box(const struct picture *pic, long x, long width, const char *colour,
		    const char *tooltip)
{
	fprintf(pic->out, "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%d\" fill=\"%s\">", x,
		pic->y, width, LINE - 1, colour);
	if (tooltip) {
		fputs("<title>", pic->out);
		put_escaped(pic->out, tooltip);
		fputs("</title>", pic->out);
	}
	fputs("</rect>\n", pic->out);
}

static void begin_panel(struct picture *pic, const char *title, bool wide)
{
	pic->bottom = MAX(pic->bottom, pic->y);
	if (pic->x == PAD && !wide) {
		pic->x = PAGE - PAD - PANEL;
	} else {
		pic->x = PAD;
		pic->top = pic->bottom + PAD;
	}
	put_text(pic, pic->x, pic->top, "title", "%s", title);
	pic->y = pic->top + LINE + 8;
}

/* Add to a legend that began at the panel's left edge and wraps at @right. Returns the next x. */
static long put_key(struct picture *pic, long x, long right, const char *colour, const char *label)
{
	long width = LINE + 16 + (long)name_width(label) * LETTER;

	if (x > pic->x && x + width > right) {
		x = pic->x;
		pic->y += LINE + 4;
	}
	put_box(pic, x, LINE - 1, colour, NULL);
	put_text(pic, x + LINE + 3, pic->y, "key", "%s", label);
	return x + width;
}

static const char *category_colour(const struct profile *p, const char *name)
{
	for (size_t i = 0; i < MIN(p->nr_categories, ARRAY_SIZE(category_colours)); i++)
		if (same_name(p->categories[i].name, name))
			return category_colours[i];
	return OTHER_COLOUR;
}

/* A NULL @shading draws categories. */
static const char *granule_colour(const struct picture *pic, const struct shading *shading,
				  const struct granule *g)
{
	if (shading)
		return shade_colours[shading->grade(g, pic->grid.granule)];
	return category_colour(pic->p, g->largest->category);
}

static void put_granules(const struct picture *pic, const struct shading *shading,
			 const struct granule *g, uint64_t start, long x, long width)
{
	const struct region *r = g->largest;
	char *label = region_label(pic->p, r);
	char *tooltip = new_string("0x%" PRIx64 ": %s. %s (%s, %s resident)%s", start,
				   shading ? shading->labels[shading->grade(g, pic->grid.granule)] :
				   r->prot ? "committed" :
					     "reserved",
				   label, size_text(region_size(r), 0).s,
				   size_text(r->resident, 0).s, g->count > 1 ? " and others" : "");
	bool pale = !shading && !r->prot;

	fputs(pale ? "<g opacity=\".3\">" : "", pic->out);
	put_box(pic, x, width, granule_colour(pic, shading, g), tooltip);
	fputs(pale ? "</g>" : "", pic->out);
	free(tooltip);
	free(label);
}

static void put_note(struct picture *pic, uint64_t bytes, const char *what)
{
	if (!bytes)
		return;
	put_text(pic, pic->x + MARGIN, pic->y, "note", "%s %s", size_text(bytes, 0).s, what);
	pic->y += LINE;
}

/* Neighbours of one colour and one region share a box. */
static void put_row(const struct picture *pic, const struct shading *shading,
		    const struct grid_row *row, const struct granule *g)
{
	const struct grid *grid = &pic->grid;
	long cell = shading ? CELL : WIDE_CELL;

	put_text(pic, pic->x, pic->y, "address", "%012" PRIx64, row->start);
	put_box(pic, pic->x + MARGIN, grid->width * cell, "#f5f6f8", NULL);
	for (long i = 0, end; i < grid->width; i = end) {
		for (end = i + 1; g[i].count && end < grid->width; end++)
			if (g[end].largest != g[i].largest ||
			    granule_colour(pic, shading, &g[end]) !=
				    granule_colour(pic, shading, &g[i]))
				break;
		if (g[i].count)
			put_granules(pic, shading, &g[i], row->start + i * grid->granule,
				     pic->x + MARGIN + i * cell, (end - i) * cell);
	}
}

static void put_rows(struct picture *pic, const struct shading *shading)
{
	struct granule *granules = new_array(pic->grid.width, sizeof(*granules));
	struct grid_row row = {};

	pic->y += LINE + 8;
	while (grid_next(&pic->grid, &row)) {
		put_note(pic, row.skipped, "unmapped");
		grid_fill(&pic->grid, &row, granules);
		put_row(pic, shading, &row, granules);
		pic->y += LINE;
		put_note(pic, grid_folded(&pic->grid, &row), "more of the same region");
	}
	free(granules);
}

static void put_shaded_map(struct picture *pic, const struct shading *shading)
{
	char *title =
		new_string("%s (%s a cell)", shading->title, size_text(pic->grid.granule, 0).s);
	long x;

	begin_panel(pic, title, false);
	x = pic->x;
	for (int i = 0; i < NR_SHADES; i++)
		x = put_key(pic, x, pic->x + PANEL, shade_colours[i], shading->labels[i]);
	put_rows(pic, shading);
	free(title);
}

static void put_category_map(struct picture *pic)
{
	const struct profile *p = pic->p;
	char *title = new_string("What lies where (%s a cell; pale is reserved only)",
				 size_text(pic->grid.granule, 0).s);
	long x = PAD;

	begin_panel(pic, title, true);
	for (size_t i = 0; i < MIN(p->nr_categories, ARRAY_SIZE(category_colours)); i++) {
		char *label = new_string("%.40s %s", p->categories[i].name,
					 size_text(p->categories[i].usage.committed, 0).s);

		x = put_key(pic, x, PAGE - PAD, category_colours[i], label);
		free(label);
	}
	if (p->nr_categories > ARRAY_SIZE(category_colours))
		put_key(pic, x, PAGE - PAD, OTHER_COLOUR, "others");
	put_rows(pic, NULL);
	pic->x = PAGE;
	free(title);
}

static void put_bar(const struct picture *pic, long x, const uint64_t *values, int bucket,
		    bool bytes)
{
	struct short_text amount = bytes ? size_text(values[bucket], 0) :
					   count_text(values[bucket]);
	uint64_t most = 1;
	long width;

	for (int i = 0; i < NR_BUCKETS; i++)
		most = MAX(most, values[i]);
	width = MAX((long)((double)values[bucket] / (double)most * BAR), 1);
	put_box(pic, x, width, shade_colours[bytes ? 4 : 3], amount.s);
	put_text(pic, x + width + 4, pic->y, "key", "%s", amount.s);
}

static void put_histogram(struct picture *pic, const struct histogram *h, const char *what)
{
	char *title = new_string("%s by size: count and bytes (%s, %s)", what,
				 count_text(h->total_count).s, size_text(h->total_bytes, 0).s);

	begin_panel(pic, title, false);
	for (int i = 0; i < NR_BUCKETS; i++) {
		if (!h->count[i])
			continue;
		put_text(pic, pic->x, pic->y, "address", "%s to <%s", size_text(1ULL << i, 0).s,
			 size_text(2ULL << i, 0).s);
		put_bar(pic, pic->x + MARGIN, h->count, i, false);
		put_bar(pic, pic->x + MARGIN + (PANEL - MARGIN) / 2, h->bytes, i, true);
		pic->y += LINE + 1;
	}
	free(title);
}

static void put_panels(struct picture *pic, const struct layout *l, unsigned int views,
		       const struct style *style)
{
	const struct profile *p = pic->p;

	put_text(pic, PAD, PAD, "heading", "%s %s: %s reserved, %s committed, %s resident",
		 p->process.comm ?: "process", size_text(p->process.pid, 1).s,
		 size_text(p->total.reserved, 0).s, size_text(p->total.committed, 0).s,
		 size_text(p->total.resident, 0).s);
	if (views & VIEW_NAMES) {
		pic->grid = grid_fit(p, style->granularity, 2 * MAP_WIDTH, MAP_LINES);
		put_category_map(pic);
	}
	pic->grid = grid_fit(p, style->granularity, MAP_WIDTH, MAP_LINES);
	for (size_t i = 0; i < nr_shadings; i++)
		if (shading_wanted(&shadings[i], p, views, style))
			put_shaded_map(pic, &shadings[i]);
	if (views & VIEW_USED)
		put_histogram(pic, &l->sizes, "Regions");
	if (views & VIEW_FREE) {
		put_histogram(pic, &l->holes.sizes, "Holes");
		put_histogram(pic, &l->gaps.sizes, "Uncommitted gaps");
	}
}

void svg_layout(FILE *out, const struct layout *l, unsigned int views, const struct style *style)
{
	struct picture pic = { .p = l->profile, .x = PAGE, .y = PAD + LINE };
	char *body = NULL;
	size_t size;
	long height;

	/* The height is known only at the end. */
	pic.out = must(open_memstream(&body, &size));
	put_panels(&pic, l, views, style);
	must(fclose(pic.out) ? NULL : body);
	height = MAX(pic.bottom, pic.y) + PAD;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%ld\" viewBox=\"0 0 %d %ld\">\n"
		"<style>\n"
		"text { font-family: sans-serif; font-size: 10px; fill: #24292f }\n"
		".heading { font-size: 18px; font-weight: bold }\n"
		".title { font-size: 13px; font-weight: bold }\n"
		".address { font-family: monospace; fill: #57606a }\n"
		".note { font-size: 9px; font-style: italic; fill: #6e7781 }\n"
		"</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"%s</svg>\n",
		PAGE, height, PAGE, height, body);
	free(body);
}
