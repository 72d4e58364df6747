// SPDX-License-Identifier: GPL-2.0-only
/* The text report of one profile. */
#include <ctype.h>
#include <sys/param.h>

#include "format/text.h"

#define TOP_SITES 5
#define TOP_CHILDREN 10
#define DETAIL_SITES 20

static struct short_text figure_title(enum figure figure)
{
	struct short_text title = {};

	for (size_t i = 0; figure && figures[figure].label[i]; i++)
		title.s[i] = (char)toupper(figures[figure].label[i]);
	return title;
}

static const char *list_title(const struct profile *p, const struct site_list *list)
{
	switch (list->figure) {
	case FIG_MALLOC:
		return p->process.malloc_mode == MALLOC_SAMPLED ?
			       "LIVE BLOCKS BY SITE (ESTIMATES)" :
			       "LIVE BLOCKS BY SITE";
	case FIG_TOUCHED:
	case FIG_AT_PEAK_TOUCHED:
		return "WHO FIRST WROTE TO THE PAGES (ESTIMATES)";
	case FIG_AT_PEAK_RESIDENT:
		return p->process.at_peak_is_older ? "SITES AT THE HIGHEST COUNT, BELOW THE PEAK" :
						     "SITES AT THE PEAK";
	default:
		return figure_has(list->figure, FIGURE_AT_PEAK) ? "SITES AT THE PEAK" :
								  "LARGEST SITES";
	}
}

static void put_site_list(const struct term *t, const struct profile *p,
			  const struct site_list *list)
{
	int width = MAX(size_width(t), 9), column = 2 * width + 3;

	if (list->rows.count)
		term_heading(t, "%*s %*s  %s", width, figure_title(list->figure).s, width,
			     figure_title(list->second).s, list_title(p, list));
	for (size_t i = 0; i < style_rows(t->style, list->rows.count, TOP_SITES); i++) {
		const struct row *row = &list->rows.all[i];

		fprintf(t->out, "%*s %*s  ", width, figure_text(t, list->figure, row->amount).s,
			width, list->second ? figure_text(t, list->second, row->second).s : "");
		text_row(t, row, column);
	}
}

static void put_children(const struct term *t, const struct report *report)
{
	size_t count = report->profile->nr_children,
	       shown = style_rows(t->style, count, TOP_CHILDREN);

	term_heading(t, "%-16s %7s %6s  %-10s %14s %14s", "CHILD", "PID", "ID", "STATE",
		     "PEAK COMMITTED", "PEAK RESIDENT");
	for (size_t i = 0; i < shown; i++) {
		const struct child *c = report->children[i];

		term_pad(t, c->comm, 16);
		fprintf(t->out, " %7s %6s  %-10s %14s %14s\n", size_text(c->pid, 1).s,
			size_text(c->id, 1).s, state_names[c->state],
			bytes_text(t, c->usage.peak_committed).s,
			bytes_text(t, c->usage.peak_resident).s);
	}
	term_more(t, shown, count, "descendant");
}

static void put_sites_and_map(const struct term *t, const struct report *report)
{
	size_t count = report->profile->nr_sites, shown = style_rows(t->style, count, DETAIL_SITES);

	for (size_t i = 0; i < shown; i++)
		text_site_detail(t, report->sites[i], NULL);
	term_more(t, shown, count, "site");
	text_map(t, report);
}

void text_profile(FILE *out, const struct report *report, const struct style *style)
{
	const struct term t = { out, style };
	const struct profile *p = report->profile;

	text_title(&t, p, NULL);
	text_findings(&t, report, PLACE_FIRST);
	text_table(&t, p, NULL, MAX(style->top, TABLE_ROWS));
	text_findings(&t, report, PLACE_AFTER_TOTALS);
	for (size_t i = 0; i < report->nr_lists; i++)
		put_site_list(&t, p, &report->lists[i]);
	text_findings(&t, report, PLACE_AFTER_SITES);
	if (p->nr_children)
		put_children(&t, report);
	text_extras(&t, report);
	text_limits(&t, p);
	if (style->detail)
		put_sites_and_map(&t, report);
}
