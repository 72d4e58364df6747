// SPDX-License-Identifier: GPL-2.0-only
/* Sites as text: in a line or two for lists, and at length for --detail. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/frames.h"
#include "format/text.h"
#include "util/alloc.h"
#include "util/name.h"

#define CHAIN_FRAMES 12
#define CHAIN_ENOUGH 2 /* a second line is used only to reach this many frames */
#define DETAIL_FRAMES 12

/* Frames joined by arrows, from @indent to the right margin. */
struct chain {
	const struct term *t;
	int indent, column, margin;
	bool wrapped;
};

static bool chain_add(struct chain *c, const char *name, bool needed, bool last)
{
	const char *arrow = term_glyph(c->t, "← ", "<- ");
	int margin = c->margin - (last ? 0 : name_width(term_glyph(c->t, " ← …", " <- ...")));

	if (c->column > c->indent) {
		if (c->column + 1 + name_width(arrow) + name_width(name) <= margin) {
			fputc(' ', c->t->out);
			c->column++;
		} else if (needed && !c->wrapped) {
			fprintf(c->t->out, "\n%*s", c->indent, "");
			c->column = c->indent;
			c->wrapped = true;
		} else {
			return false;
		}
		fputs(arrow, c->t->out);
		c->column += name_width(arrow);
	}
	c->column += term_fit(c->t, name, margin - c->column);
	return true;
}

static char *link_name(const struct frame *frame, size_t others)
{
	char *name = frame->function || frame->kind != FRAME_JIT ? frame_brief(frame) :
								   must(strdup("(JIT code)"));
	char *counted;

	if (!others)
		return name;
	counted = new_string("%s (%zu sites)", name, others + 1);
	free(name);
	return counted;
}

static void put_chain(const struct term *t, const struct site *site, int column, const char *lead,
		      size_t others)
{
	const struct frame *frames[CHAIN_FRAMES];
	size_t count = telling_frames(site, frames, CHAIN_FRAMES);
	struct chain c = { t, column, column, (int)t->style->columns, false };
	const char *cut = site_is_cut(site) ? " [cut]" : "";
	bool fits = true;

	c.margin -= (int)strlen(cut);
	if (lead)
		chain_add(&c, lead, true, false);
	if (!count) {
		char *origin = new_string("(%s)", site_origin(site));

		chain_add(&c, origin, true, true);
		free(origin);
	}
	for (size_t i = 0; i < count && fits; i++) {
		char *name = link_name(frames[i], i ? 0 : others);

		fits = chain_add(&c, name, i < CHAIN_ENOUGH,
				 i + 1 == count && count < CHAIN_FRAMES);
		free(name);
	}
	if (!fits || count == CHAIN_FRAMES)
		fputs(term_glyph(t, " ← …", " <- ..."), t->out);
	fprintf(t->out, "%s\n", cut);
}

void text_stack(const struct term *t, const struct site *site, int column)
{
	put_chain(t, site, column, NULL, 0);
}

/* What the site holds, where that says more than its stack does. */
static char *site_lead(const struct site *site)
{
	if (site->kind == SITE_BEFORE_ATTACH || site->kind == SITE_EXEC)
		return NULL;
	if (site->ended_stacks)
		return new_string("%s stack%s of ended threads", count_text(site->ended_stacks).s,
				  plural(site->ended_stacks));
	if (site->path && site->path_count && *site->path != '[')
		return new_string("%s mapping%s of %s", count_text(site->path_count).s,
				  plural(site->path_count), site->path);
	return site->tag ? new_string("[%s]", site->tag) : NULL;
}

void text_site(const struct term *t, const struct site_row *row, int column)
{
	char *lead = site_lead(row->site);

	put_chain(t, row->site, column, lead, row->others);
	free(lead);
}

/* NULL for a row that stays alone, as do those that begin with a count of their own. */
static char *row_key(const struct term *t, const struct site_row *row, int column)
{
	struct term memory = { .style = t->style };
	char *key = NULL;
	size_t size;

	if (row->alone || row->site->path_count || row->site->ended_stacks)
		return NULL;
	memory.out = must(open_memstream(&key, &size));
	fputs(figure_names[row->figure], memory.out);
	text_site(&memory, row, column);
	return must(fclose(memory.out) ? NULL : key);
}

static int compare_rows(const void *a, const void *b)
{
	const struct site_row *x = a, *y = b;

	return COMPARE(y->amounts[0], x->amounts[0]) ?: COMPARE(x->site->id, y->site->id);
}

/* One culprit is often many sites: a JVM reaches it from interpreted and from compiled code. */
size_t merge_site_rows(const struct term *t, struct site_row *rows, size_t count, int column)
{
	struct strmap seen = {};
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		char *key = row_key(t, &rows[i], column);
		const struct strmap_entry *twin = key ? strmap_find(&seen, key) : NULL;

		if (twin) {
			struct site_row *row = &rows[twin->value];

			row->others++;
			row->amounts[0] += rows[i].amounts[0];
			if (row->amounts[1] != UNKNOWN)
				row->amounts[1] += known_or_zero(rows[i].amounts[1]);
		} else {
			if (key)
				strmap_get(&seen, key)->value = kept;
			rows[kept++] = rows[i];
		}
		free(key);
	}
	strmap_clear(&seen);
	qsort(rows, kept, sizeof(*rows), compare_rows);
	return kept;
}

static void put_frame(FILE *out, const struct frame *frame, int indent, bool brief)
{
	char *name = brief ? frame_brief(frame) : frame_name(frame);

	fprintf(out, "%*s%s", indent, "", SAFE(name));
	if (frame->file)
		fprintf(out, "  %s", SAFE(brief ? basename(frame->file) : frame->file));
	else if (frame->function && frame->object)
		fprintf(out, "  %s", SAFE(basename(frame->object)));
	if (frame->file && frame->line != UNKNOWN)
		fprintf(out, ":%" PRIu64, frame->line);
	fputc('\n', out);
	free(name);
}

static void put_stack_notes(FILE *out, const struct site *site, int indent)
{
	bool explained = site->kind == SITE_NO_STACK && site->cut;

	if (!site->nr_frames)
		fprintf(out, "%*s(%s%s%s)\n", indent, "", site_origin(site), explained ? ": " : "",
			explained ? SAFE(site->cut) : "");
	if (site_is_cut(site))
		fprintf(out, "%*s[cut: %s]\n", indent, "",
			SAFE(site->cut ?: "the walk ended early"));
	if (site->frame_pointer)
		fprintf(out, "%*s[partly by frame pointers, which can skip callers]\n", indent, "");
}

void format_stack(FILE *out, const struct site *site, int indent)
{
	for (size_t i = 0; i < site->nr_frames; i++)
		put_frame(out, &site->frames[i], indent, false);
	put_stack_notes(out, site, indent);
}

static void put_figures(const struct term *t, const struct site *site, const struct delta *delta)
{
	static const char *const labels[NR_FIGURES] = {
		"regions",	  "reserved",	   "committed",	  "resident", "swapped",
		"malloc",	  "blocks",	   "arena",	  "arenas",   "peak reserved",
		"peak committed", "peak resident", "peak malloc",
	};
	char text[NR_FIGURES * 96] = "", *end = text;

	for (enum figure f = 0; f < NR_FIGURES; f++) {
		int64_t change = delta && f < NR_LIVE_FIGURES ? change_or_zero(delta->of[f]) : 0;

		if (!known_or_zero(site->usage.of[f]) && !change)
			continue;
		end += sprintf(end, "%s%s %s%s%s", *text ? ", " : "", labels[f],
			       figure_text(t, f, site->usage.of[f]).s, change ? " " : "",
			       change ? figure_change(t, f, change).s : "");
	}
	term_paragraph(t, "  ", "%s", *text ? text : "holds nothing now");
}

void text_site_detail(const struct term *t, const struct site *site, const struct delta *delta)
{
	size_t first = first_telling_frame(site), end = MIN(site->nr_frames, first + DETAIL_FRAMES);
	char *lead = site_lead(site);

	term_heading(t, "Site %u%s%s%s%s", site->id, site->category ? "   " : "",
		     site->category ?: "", lead ? "   " : "", lead ?: "");
	put_figures(t, site, delta);
	for (size_t i = first ? first - 1 : 0; i < end; i++)
		put_frame(t->out, &site->frames[i], 4, true);
	if (end < site->nr_frames)
		fprintf(t->out, "    (%zu more in --format json)\n", site->nr_frames - end);
	put_stack_notes(t->out, site, 4);
	free(lead);
}
