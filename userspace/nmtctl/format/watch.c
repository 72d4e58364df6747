// SPDX-License-Identifier: GPL-2.0-only
/* What `watch` shows for one interval. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/text.h"
#include "util/alloc.h"
#include "util/name.h"

#define WATCH_CATEGORIES 4
#define TREND_LEVELS 8

void recent_totals_add(struct recent_totals *recent, const struct profile *p)
{
	if (recent->count == MAX_RECENT_TOTALS)
		memmove(recent->totals, recent->totals + 1,
			--recent->count * sizeof(recent->totals[0]));
	recent->totals[recent->count++] = p->total;
}

static const enum figure watched[] = { FIG_COMMITTED, FIG_RESIDENT, FIG_PRIVATE, FIG_MALLOC };

static bool is_shown(const struct diff *d, enum figure figure)
{
	return d->after->total.of[figure] != UNKNOWN &&
	       (figure != FIG_PRIVATE || sharing_matters(d->after, d));
}

/* A bar for each interval, scaled from the lowest value shown to the highest. */
static void put_bars(const struct term *t, const struct recent_totals *recent, enum figure figure,
		     size_t room)
{
	static const char *const bars[TREND_LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[TREND_LEVELS] = { "_", ".", ":", "-", "=", "+", "*", "#" };
	size_t first = recent->count > room ? recent->count - room : 0;
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = first; i < recent->count; i++) {
		low = MIN(low, recent->totals[i].of[figure]);
		high = MAX(high, known_or_zero(recent->totals[i].of[figure]));
	}
	/* A wobble of under one percent should look flat. */
	high = MAX(high, low + low / 100 + 1);
	term_ink(t, INK_BAR);
	for (size_t i = first; i < recent->count; i++) {
		uint64_t value = recent->totals[i].of[figure];
		int level = value == UNKNOWN || high <= low ?
				    -1 :
				    (int)((double)(value - low) / (double)(high - low) *
					  (TREND_LEVELS - 0.5));

		fputs(level < 0 ? " " : term_glyph(t, bars[level], marks[level]), t->out);
	}
	term_ink(t, INK_PLAIN);
}

static void put_trends(const struct term *t, const struct diff *d,
		       const struct recent_totals *recent)
{
	uint64_t seconds = d->after->process.taken_at - d->before->process.taken_at;

	fputc('\n', t->out);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		enum figure f = watched[i];
		double rate = (double)change_or_zero(d->total.of[f]) / (double)MAX(seconds, 1);
		int used;

		if (!is_shown(d, f))
			continue;
		used = fprintf(t->out, "%-9s %*s %*s/s  ", figures[f].name, size_width(t),
			       bytes_text(t, d->after->total.of[f]).s, size_width(t) + 1,
			       change_text((int64_t)MIN(rate, 0x1p62), t->style->scale).s);
		put_bars(t, recent, f, MAX((int)t->style->columns - used - 1, 1));
		fputc('\n', t->out);
	}
}

static void put_screen(FILE *out, const struct report *report, const struct recent_totals *recent,
		       const struct style *style)
{
	const struct diff *d = report->diff;
	struct frame_buffer frame;
	const struct term t = { term_frame_open(&frame), style };

	text_title(&t, d->after, d);
	put_trends(&t, d, recent);
	text_table(&t, d->after, d, MAX(WATCH_CATEGORIES, style->rows / 6));
	fputc('\n', t.out);
	text_limits(&t, d->after);
	text_growth(&t, report, style->top ?: style->rows);
	text_findings(&t, report, PLACE_AFTER_TOTALS);
	term_frame_show(&frame, out, style->rows);
}

static void put_line(FILE *out, const struct report *report, const struct style *style)
{
	const struct diff *d = report->diff;
	const struct profile *p = d->after;

	fputs(time_text(p->process.taken_at).s, out);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		if (is_shown(d, watched[i]))
			fprintf(out, "  %s %s (%s)", figures[watched[i]].name,
				size_text(p->total.of[watched[i]], style->scale).s,
				change_text(change_or_zero(d->total.of[watched[i]]), style->scale)
					.s);
	if (p->process.state != STATE_LIVE)
		fprintf(out, "  %s", state_names[p->process.state]);
	if (profile_is_degraded(p))
		fputs("  degraded", out);
	if (report->answer.count) {
		const struct row *top = report->answer.all;
		char *text = row_text(top);

		fprintf(out, "  top %s%s %s", row_is_estimate(top, p) ? "~" : "",
			change_text((int64_t)top->amount, style->scale).s, SAFE(text));
		free(text);
	}
	fputc('\n', out);
}

void format_watch(FILE *out, const struct report *report, const struct recent_totals *recent,
		  const struct style *style)
{
	if (style->format == FORMAT_JSON)
		json_watch(out, report, style);
	else if (style->rows)
		put_screen(out, report, recent, style);
	else
		put_line(out, report, style);
}
