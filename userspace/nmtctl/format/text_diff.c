// SPDX-License-Identifier: GPL-2.0-only
/* The text report of a diff. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "format/text.h"
#include "util/alloc.h"

#define TOP_GROWN 5
#define TOP_SHRUNK 3
#define TOP_INNER 3
#define TOP_PARTS 2
#define DETAIL_SITES 20
#define FIGURE_WIDTH 9

static void put_inner_growth(const struct term *t, const struct diff *d, const struct row *row,
			     int column)
{
	for (size_t i = 0; i < style_rows(t->style, row->nr_inner, TOP_INNER); i++) {
		const struct inner_growth *g = row->inner[i];
		char *label = region_label(d->after, g->region);
		int used = fprintf(
			t->out, "%*s%*s in %s at %" PRIx64 ", ", column, "", size_width(t) + 1,
			change_text(change_sum(g->resident, g->swapped), t->style->scale).s,
			bytes_text(t, g->end - g->start).s, g->start);

		term_fit(t, label, MAX((int)t->style->columns - used, 16));
		fputc('\n', t->out);
		free(label);
	}
}

static void put_parts(const struct term *t, const struct row *row, int column)
{
	for (size_t i = 0; i < style_rows(t->style, row->parts.count, TOP_PARTS); i++) {
		const struct row *part = &row->parts.all[i];

		text_row(t, part,
			 fprintf(t->out, "%*s%*s ", column, "", size_width(t) + 1,
				 change_text((int64_t)part->amount, t->style->scale).s));
	}
}

/* Rows that grew or, with a @sign of -1, shrank. */
static void put_changes(const struct term *t, const struct diff *d, const struct rows *rows,
			int sign, size_t limit)
{
	int width = size_width(t) + 1, column = width + FIGURE_WIDTH + 5;

	if (rows->count)
		term_heading(t, sign > 0 ? "Grew most" : "Shrank most");
	for (size_t i = 0; i < MIN(rows->count, limit); i++) {
		const struct row *row = &rows->all[i];
		bool estimate = row_is_estimate(row, d->after);

		fprintf(t->out, "  %*s %s%-*s  ", width,
			change_text((int64_t)(sign * row->amount), t->style->scale).s,
			estimate ? "~" : "", FIGURE_WIDTH - estimate, row_figure_label(row));
		text_row(t, row, column);
		if (sign > 0)
			put_parts(t, row, column);
		put_inner_growth(t, d, row, column);
	}
}

void text_growth(const struct term *t, const struct report *report, size_t max_rows)
{
	put_changes(t, report->diff, &report->answer, 1, max_rows);
	if (!report->answer.count)
		fprintf(t->out, "\nNo site has grown%s.\n",
			report->unblamed ? " enough to matter" : "");
}

static void put_changed_sites(const struct term *t, const struct diff *d)
{
	size_t limit = style_rows(t->style, d->nr_sites, DETAIL_SITES), changed = 0;

	for (size_t i = 0; i < d->nr_sites; i++)
		if (!delta_is_zero(&d->sites[i].delta) && changed++ < limit)
			text_site_detail(t, &d->sites[i].site, &d->sites[i].delta);
	term_more(t, limit, changed, "site");
}

void text_diff(FILE *out, const struct report *report, const struct style *style)
{
	const struct term t = { out, style };
	const struct diff *d = report->diff;

	text_title(&t, d->after, d);
	text_findings(&t, report, PLACE_FIRST);
	text_table(&t, d->after, d, MAX(style->top, TABLE_ROWS));
	text_findings(&t, report, PLACE_AFTER_TOTALS);
	if (d->before->has_detail && d->after->has_detail) {
		text_growth(&t, report, style->top ?: TOP_GROWN);
		text_findings(&t, report, PLACE_AFTER_ANSWER);
		put_changes(&t, d, &report->shrunk, -1, style->top ?: TOP_SHRUNK);
	} else {
		fputs("\nTo compare sites too, save both snapshots with --detail.\n", out);
	}
	text_findings(&t, report, PLACE_AFTER_SITES);
	text_extras(&t, report);
	text_limits(&t, d->after);
	if (style->detail)
		put_changed_sites(&t, d);
}
