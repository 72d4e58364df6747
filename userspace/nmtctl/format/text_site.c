// SPDX-License-Identifier: GPL-2.0-only
/* Sites as text: in a line or two for lists, and at length for --detail. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "format/text.h"
#include "util/alloc.h"
#include "util/name.h"

#define CHAIN_ENOUGH 2 /* a second line is used to reach this many frames */
#define DETAIL_FRAMES 12

/* Words and frames, from @indent to the right margin. */
struct chain {
	const struct term *t;
	int indent, column, margin;
	bool wrapped;
};

/* Adds @joint and @name, or returns false if they do not fit and may not go on a new line. */
static bool chain_add(struct chain *c, const char *joint, const char *name, bool may_wrap,
		      bool last)
{
	int margin = c->margin - (last ? 0 : name_width(term_glyph(c->t, " ← …", " <- ...")));

	if (c->column > c->indent) {
		if (c->column + 1 + name_width(joint) + name_width(name) <= margin) {
			fputc(' ', c->t->out);
			c->column++;
		} else if (may_wrap) {
			fprintf(c->t->out, "\n%*s", c->indent, "");
			c->column = c->indent;
			c->wrapped = true;
		} else {
			return false;
		}
	}
	fputs(joint, c->t->out);
	c->column += name_width(joint);
	c->column += term_fit(c->t, name, margin - c->column);
	return true;
}

static const char *joint_before(const struct term *t, const struct row *row, size_t index)
{
	if (row->stack.gaps & 1U << index)
		return term_glyph(t, "← … ← ", "<- ... <- ");
	return index || row->lead ? term_glyph(t, "← ", "<- ") : "";
}

void text_owned_row(const struct term *t, const char *owner, const struct row *row, int column)
{
	const struct short_stack *stack = &row->stack;
	const char *cut = row->is_cut ? " [cut]" : "";
	struct chain c = { t, column, column, (int)(t->style->columns - strlen(cut)), false };
	bool fits = true;

	if (owner)
		chain_add(&c, "", owner, true, false);
	if (row->preface)
		chain_add(&c, "", row->preface, true, false);
	if (row->lead)
		chain_add(&c, "", row->lead, true, false);
	if (!stack->count) {
		char *origin = new_string("(%s)", row->origin);

		chain_add(&c, joint_before(t, row, 0), origin, true, true);
		free(origin);
	}
	for (size_t i = 0; i < stack->count && fits; i++) {
		char *name = row_frame_name(row, i);
		bool may_wrap = i < stack->needed || (i < CHAIN_ENOUGH && !c.wrapped);

		fits = chain_add(&c, joint_before(t, row, i), name, may_wrap,
				 i + 1 == stack->count && !stack->goes_on);
		free(name);
	}
	if (!fits || stack->goes_on)
		fputs(term_glyph(t, " ← …", " <- ..."), t->out);
	fprintf(t->out, "%s\n", cut);
}

void text_row(const struct term *t, const struct row *row, int column)
{
	text_owned_row(t, NULL, row, column);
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
	fputs(frame->kind == FRAME_INLINED ? "  (inlined)\n" : "\n", out);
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

void text_whole_stack(FILE *out, const struct site *site, int indent)
{
	for (size_t i = 0; i < site->nr_frames; i++)
		put_frame(out, &site->frames[i], indent, false);
	put_stack_notes(out, site, indent);
}

static void put_figures(const struct term *t, const struct site *site, const struct delta *delta)
{
	char text[NR_FIGURES * 96] = "", *end = text;

	for_each_figure(f, FIGURE_ANY) {
		int64_t change = delta ? change_or_zero(delta->of[f]) : 0;

		if (!known_or_zero(site->usage.of[f]) && (!change || figure_base(f) != f))
			continue;
		if (figure_has(f, FIGURE_AT_PEAK)) {
			if (site->usage.of[f] != site->usage.of[figure_base(f)])
				end += sprintf(end, "%s%s at the peak %s", *text ? ", " : "",
					       figures[figure_base(f)].label,
					       figure_text(t, f, site->usage.of[f]).s);
			continue;
		}
		end += sprintf(end, "%s%s %s%s%s%s", *text ? ", " : "", figures[f].label,
			       f == FIG_TOUCHED ? "~" : "", figure_text(t, f, site->usage.of[f]).s,
			       change ? " " : "", change ? figure_change(t, f, change).s : "");
	}
	term_paragraph(t, "  ", "%s", *text ? text : "holds nothing now");
}

/* Where a stack ends that shows @count frames from @first on, besides the inlined ones. */
static size_t end_of_frames(const struct site *site, size_t first, size_t count)
{
	size_t end = first;

	for (; end < site->nr_frames && count; end++)
		count -= site->frames[end].kind != FRAME_INLINED;
	return end;
}

void text_site_frames(const struct term *t, const struct site *site)
{
	bool whole = t->style->top == SIZE_MAX;
	size_t first = whole || !site->first_telling ? 0 : site->first_telling - 1;
	size_t end = end_of_frames(site, site->first_telling, whole ? SIZE_MAX : DETAIL_FRAMES);

	for (size_t i = first; i < end; i++)
		put_frame(t->out, &site->frames[i], 4, true);
	if (end < site->nr_frames)
		fprintf(t->out, "    (%zu more with --top all)\n", site->nr_frames - end);
	put_stack_notes(t->out, site, 4);
}

void text_site_detail(const struct term *t, const struct site *site, const struct delta *delta)
{
	char *lead = sites_contents(&site, 1);

	term_heading(t, "Site %u%s%s%s%s", site->id, site->category ? "   " : "",
		     site->category ?: "", lead ? "   " : "", lead ?: "");
	put_figures(t, site, delta);
	text_site_frames(t, site);
	free(lead);
}
