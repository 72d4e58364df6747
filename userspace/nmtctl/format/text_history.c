// SPDX-License-Identifier: GPL-2.0-only
/* A history as text. Kills come first, since they are what a reader has come for. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/history.h"
#include "format/text.h"
#include "util/alloc.h"
#include "util/moment.h"
#include "util/name.h"

#define TOP_GROWN 3
#define TOP_KILLS 4
#define TOP_OTHERS 6
#define EVIDENCE_WIDTH 9

static struct short_text time_of(uint64_t ms, const char *format)
{
	return moment_text(ms / MS_PER_S, format);
}

/* "FROM to TO", where the second has no date if that is the same. The caller frees it. */
static char *span_text(uint64_t from, uint64_t to)
{
	bool same_day = !strcmp(time_of(from, "%F").s, time_of(to, "%F").s);

	return new_string("%s to %s", time_of(from, MOMENT_FULL).s,
			  time_of(to, same_day ? "%T %Z" : MOMENT_FULL " %Z").s);
}

static void put_title(const struct term *t, const struct history *h)
{
	uint64_t count = h->nr_samples + h->omitted_samples;
	char *span;

	term_ink(t, INK_BOLD);
	term_fit(t, h->subject.name, (int)t->style->columns);
	term_ink(t, INK_PLAIN);
	fputc('\n', t->out);
	if (!h->nr_samples) {
		fputs("No sample is from this span.\n", t->out);
		return;
	}
	span = span_text(h->samples->time, h->samples[h->nr_samples - 1].time);
	term_paragraph(t, "", "%s sample%s from %s", count_text(count).s, plural(count), span);
	free(span);
}

/* Outside a UTF-8 locale its arrows and dots become ASCII. */
static void put_row(const struct term *t, const struct history *h, const struct answer_row *row,
		    int indent, bool is_growth)
{
	char *lead = new_string("%*s%*s %-*s  ", indent, "", size_width(t) + 1,
				is_growth ? change_text((int64_t)row->bytes, t->style->scale).s :
					    bytes_text(t, row->bytes).s,
				EVIDENCE_WIDTH, SAFE(row->evidence));
	char *text = new_array(2 * strlen(row->text) + 1, 1), *end = text;

	for (const char *c = row->text; *c;) {
		bool is_arrow = !strncmp(c, "←", strlen("←"));

		if (t->style->unicode || (!is_arrow && strncmp(c, "…", strlen("…")) != 0)) {
			*end++ = *c++;
			continue;
		}
		end = stpcpy(end, is_arrow ? "<-" : "...");
		c += strlen(is_arrow ? "←" : "…");
	}
	term_paragraph(t, lead, "%s", text);
	if (t->style->detail && row->site != NO_ID)
		text_whole_stack(t->out, &h->stacks->sites[row->site], name_width(lead) + 2);
	free(text);
	free(lead);
}

static void put_growth(const struct term *t, const struct history *h)
{
	size_t count = style_rows(t->style, h->answer.count, TOP_GROWN);
	char *span;

	if (h->answer_from == UNKNOWN)
		return;
	span = span_text(h->answer_from, h->answer_to);
	if (count)
		term_heading(t, "Grew most from %s", span);
	else
		fprintf(t->out, "\nNothing grew enough to matter from %s.\n", span);
	for (size_t i = 0; i < count; i++)
		put_row(t, h, &h->answer.rows[i], 2, true);
	free(span);
}

static void put_incident(const struct term *t, const struct history *h, const struct incident *in)
{
	char *lead = new_string("  %s  ", time_of(in->time, MOMENT_FULL).s);
	bool is_clean_exit = in->kind == INCIDENT_EXIT && !in->exit_code;
	size_t rows = t->style->detail ? in->answer.count : MIN(in->answer.count, !is_clean_exit);

	term_paragraph(t, lead, "%s", in->text);
	if (in->finding)
		term_paragraph(t, "    ", "%s", in->finding);
	for (size_t i = 0; i < rows; i++)
		put_row(t, h, &in->answer.rows[i], 4, in->kind == INCIDENT_SPIKE);
	free(lead);
}

/* The latest kills, or the latest of the other incidents. */
static void put_incidents(const struct term *t, const struct history *h, bool kills)
{
	size_t count = 0, shown, passed = 0;

	for (size_t i = 0; i < h->nr_incidents; i++)
		count += incident_is_kill(&h->incidents[i]) == kills;
	if (!count)
		return;
	shown = style_rows(t->style, count, kills ? TOP_KILLS : TOP_OTHERS);
	if (kills)
		term_heading(t, "%s kill%s", count_text(count).s, plural(count));
	else
		term_heading(t, "Starts, exits and spikes");
	for (size_t i = 0; i < h->nr_incidents; i++)
		if (incident_is_kill(&h->incidents[i]) == kills && passed++ >= count - shown)
			put_incident(t, h, &h->incidents[i]);
	term_more(t, shown, count, kills ? "earlier kill" : "earlier incident");
}

void text_history(FILE *out, const struct history *h, const struct style *style)
{
	const struct term t = { out, style };

	put_title(&t, h);
	if (h->nr_samples) {
		fputc('\n', out);
		term_paragraph(&t, "", "%s", h->trend.text);
	}
	put_incidents(&t, h, true);
	put_growth(&t, h);
	text_timeline(&t, h);
	for (size_t i = 0; i < h->nr_findings; i++) {
		fputc('\n', out);
		term_paragraph(&t, "* ", "%s", h->findings[i].text);
	}
	put_incidents(&t, h, false);
}
