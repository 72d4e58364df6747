// SPDX-License-Identifier: GPL-2.0-only
/* A history's samples as a chart. Each column shows the highest sample of its time. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/history.h"
#include "format/text.h"
#include "util/alloc.h"
#include "util/moment.h"

#define CHART_ROWS 6
#define EIGHTHS 8
#define NEAR_LIMIT 3 /* the chart reaches up to a limit that is within this many times its peak */

struct chart {
	const struct term *t;
	const struct history *h;
	uint64_t start, duration;
	uint64_t *columns; /* UNKNOWN where nothing was recorded */
	int width, margin;
	uint64_t top;
	bool shows_limit;
};

static int column_at(const struct chart *c, uint64_t time)
{
	return (int)MIN((double)(time - c->start) / (double)c->duration * c->width, c->width - 1);
}

/* A sample stands until the next, unless a gap follows it. */
static void chart_fill(struct chart *c)
{
	const struct history *h = c->h;
	uint64_t limit = h->samples[h->nr_samples - 1].limit;

	memset(c->columns, 0xff, c->width * sizeof(*c->columns));
	for (const struct sample *s = h->samples; s < h->samples + h->nr_samples; s++) {
		int at = column_at(c, s->time);

		for (int i = s == h->samples || s->follows_gap ? at : column_at(c, s[-1].time) + 1;
		     i < at; i++)
			c->columns[i] = s[-1].used;
		c->columns[at] = MAX(known_or_zero(c->columns[at]), known_or_zero(s->used));
		c->top = MAX(c->top, c->columns[at]);
	}
	c->shows_limit = limit >= c->top && limit / NEAR_LIMIT <= c->top;
	if (c->shows_limit)
		c->top = limit;
}

static void put_chart_row(const struct chart *c, int row)
{
	static const char *const bars[EIGHTHS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[EIGHTHS] = { "_", "_", ".", ".", "o", "o", "#", "#" };
	const struct term *t = c->t;
	bool is_top = row == CHART_ROWS - 1, is_labelled = is_top || row == CHART_ROWS / 2 - 1;
	int blanks = 0;

	fprintf(t->out, "%*s %s", c->margin - 2,
		is_labelled ? bytes_text(t, is_top ? c->top : c->top / 2).s : "",
		term_glyph(t, is_labelled ? "┤" : "│", is_labelled ? "+" : "|"));
	term_ink(t, INK_BAR);
	for (int i = 0; i < c->width; i++) {
		double share = (double)known_or_zero(c->columns[i]) / (double)MAX(c->top, 1);
		int height =
			MAX((int)(share * CHART_ROWS * EIGHTHS + 0.5), c->columns[i] != UNKNOWN);
		int level = MIN(height - row * EIGHTHS, EIGHTHS) - 1;

		if (level < 0 && !(is_top && c->shows_limit)) {
			blanks++;
			continue;
		}
		fprintf(t->out, "%*s%s", blanks, "",
			level < 0 ? term_glyph(t, "¯", "-") :
				    term_glyph(t, bars[level], marks[level]));
		blanks = 0;
	}
	term_ink(t, INK_PLAIN);
	fputs(is_top && c->shows_limit ? " limit\n" : "\n", t->out);
}

/* The axis has a letter at each incident. In one column the gravest wins. */
static void put_axis(const struct chart *c)
{
	static const char letters[] = " sx^K";
	static const int graveness[NR_INCIDENT_KINDS] = {
		[INCIDENT_START] = 1,
		[INCIDENT_EXIT] = 2,
		[INCIDENT_SPIKE] = 3,
	};
	const struct history *h = c->h;
	const struct term *t = c->t;
	int *marks = new_array(c->width, sizeof(*marks));

	for (size_t i = 0; i < h->nr_incidents; i++) {
		const struct incident *in = &h->incidents[i];
		int *mark = &marks[column_at(c, MAX(in->time, c->start))];

		*mark = MAX(*mark, incident_is_kill(in) ? 4 : graveness[in->kind]);
	}
	fprintf(t->out, "%*s %s", c->margin - 2, "0", term_glyph(t, "└", "+"));
	for (int i = 0; i < c->width; i++)
		if (marks[i])
			fputc(letters[marks[i]], t->out);
		else
			fputs(term_glyph(t, "─", "-"), t->out);
	fputc('\n', t->out);
	free(marks);
}

static void put_times(const struct chart *c)
{
	uint64_t seconds = c->duration / MS_PER_S;
	const char *format = seconds < 3600 ? "%T" : seconds < 86400 ? "%H:%M" : "%m-%d %H:%M";
	int length = (int)strlen(moment_text(c->start / MS_PER_S, format).s);
	int steps = MAX((c->width - length) / (length + 12), 1), used = 0;

	fprintf(c->t->out, "%*s", c->margin, "");
	for (int i = 0; i <= steps; i++) {
		int end = length + (c->width - length) * i / steps;

		used += fprintf(
			c->t->out, "%*s", end - used,
			moment_text((c->start + c->duration / steps * i) / MS_PER_S, format).s);
	}
	fputc('\n', c->t->out);
}

void text_timeline(const struct term *t, const struct history *h)
{
	struct chart c = { .t = t, .h = h, .margin = size_width(t) + 3 };

	if (h->nr_samples < 2)
		return;
	c.start = h->samples->time;
	c.duration = MAX(h->samples[h->nr_samples - 1].time - c.start, 1);
	c.width = (int)t->style->columns - c.margin - (int)strlen(" limit");
	c.columns = new_array(c.width, sizeof(*c.columns));
	chart_fill(&c);
	term_heading(t, "%s%s",
		     h->subject.is_cgroup ? "Charged, without cache" : "Resident and swapped",
		     h->nr_incidents ? "   (K kill, ^ spike, x exit, s start)" : "");
	for (int row = CHART_ROWS; row--;)
		put_chart_row(&c, row);
	put_axis(&c);
	put_times(&c);
	free(c.columns);
}
