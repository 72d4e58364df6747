// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's report as text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/cgroup.h"
#include "format/text.h"
#include "util/alloc.h"
#include "util/name.h"

#define TOP_ROWS 6
#define TOP_MEMBERS 5
#define DETAIL_ROWS 20
#define PART_WIDTH 13
#define SCREEN_LINES 24
#define MINOR_SHARE 10 /* a row is minor below one such part of the first */

static size_t live_members(const struct cgroup_profile *c)
{
	size_t count = 0;

	for (size_t i = 0; i < c->nr_members; i++)
		count += !c->members[i].killed;
	return count;
}

static void put_title(const struct term *t, const struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile, *before = report->before;
	size_t count = live_members(c);

	term_ink(t, INK_BOLD);
	if (c->name && !strstr(c->path, c->name))
		fprintf(t->out, "%s   ", SAFE(c->name));
	term_fit(t, c->path, (int)t->style->columns - 36);
	term_ink(t, INK_PLAIN);
	fprintf(t->out, "   %zu process%s", count, count == 1 ? "" : "es");
	if (before && before->taken_at <= c->taken_at && c->taken_at != UNKNOWN)
		fprintf(t->out, "   change over %s",
			duration_text(c->taken_at - before->taken_at).s);
	fputc('\n', t->out);
	for (enum cgroup_gap gap = 0; gap < NR_CGROUP_GAPS; gap++) {
		/* A baseline may well be taken before the service starts. */
		if (!c->gaps[gap] && !(before && before->gaps[gap] && gap != GAP_VANISHED))
			continue;
		term_ink(t, INK_ALERT);
		term_paragraph(t, "Degraded: ", "%s", cgroup_gaps[gap].text);
		term_ink(t, INK_PLAIN);
	}
}

static void put_findings(const struct term *t, const struct cgroup_report *report, bool first)
{
	for (size_t i = 0; i < report->nr_findings; i++) {
		if (report->findings[i].comes_first != first)
			continue;
		fputc('\n', t->out);
		term_paragraph(t, "* ", "%s", report->findings[i].text);
	}
}

static void put_remark(const struct term *t, const struct cgroup_profile *c, enum charge part)
{
	if (part == CHARGE_PAGE_CACHE && c->charged.of[part])
		fputs("   reclaimable", t->out);
	if (part == CHARGE_SLAB && known_or_zero(c->reclaimable_slab))
		fprintf(t->out, "   %s is reclaimable", bytes_text(t, c->reclaimable_slab).s);
	if (part == CHARGE_SWAP)
		fputs("   on top of the total", t->out);
	if (part != CHARGE_TOTAL)
		return;
	fputs("   ", t->out);
	if (known_or_zero(c->limit))
		fprintf(t->out, "%.0f%% of %s; ",
			100.0 * (double)c->charged.of[part] / (double)c->limit,
			bytes_text(t, c->limit).s);
	fprintf(t->out, "%s is reclaimable", bytes_text(t, cgroup_reclaimable(c)).s);
}

static void put_part(const struct term *t, const struct cgroup_report *report, enum charge part)
{
	const struct cgroup_profile *c = report->profile;
	int64_t change = report->before ? change_or_zero(report->delta[part]) : 0;
	int width = MAX(size_width(t), 7);

	if (!known_or_zero(c->charged.of[part]) && !change && part != CHARGE_TOTAL)
		return;
	fprintf(t->out, "%-*s %*s", PART_WIDTH, charge_infos[part].label, width,
		bytes_text(t, c->charged.of[part]).s);
	if (report->before)
		fprintf(t->out, " %*s", width + 1,
			change ? change_text(change, t->style->scale).s : "0");
	put_remark(t, c, part);
	fputc('\n', t->out);
}

static void put_parts(const struct term *t, const struct cgroup_report *report)
{
	int width = MAX(size_width(t), 7);

	if (report->profile->charged.of[CHARGE_TOTAL] == UNKNOWN)
		return;
	term_heading(t, "%-*s %*s%*s", PART_WIDTH, "PART", width, "CHARGED",
		     report->before ? width + 2 : 0, report->before ? "CHANGE" : "");
	for (enum charge part = CHARGE_ANONYMOUS; part <= CHARGE_OTHER; part++)
		put_part(t, report, part);
	put_part(t, report, CHARGE_TOTAL);
	put_part(t, report, CHARGE_SWAP);
}

static struct short_text amount_text(const struct term *t, const struct cgroup_report *report,
				     int64_t bytes)
{
	return report->before ? change_text(bytes, t->style->scale) : bytes_text(t, MAX(bytes, 0));
}

static void put_row(const struct term *t, const struct cgroup_report *report,
		    const struct cgroup_row *row)
{
	const struct short_text amount = amount_text(t, report, (int64_t)row->bytes);
	char *lead = new_string(" %*s%s  ", MAX(size_width(t) + 2 - (int)strlen(amount.s), 1),
				row->is_estimate ? "~" : "", amount.s);

	if (row->row)
		text_owned_row(t, row->text, row->row, fprintf(t->out, "%s", lead));
	else
		term_paragraph(t, lead, "%s", row->text);
	free(lead);
}

static void put_answer(const struct term *t, const struct cgroup_report *report, size_t shown)
{
	if (shown)
		term_heading(t, report->before ? "Grew most" : "Holds most");
	else if (report->before && !report->profile->gaps[GAP_VANISHED])
		fputs("\nNothing has grown enough to matter.\n", t->out);
	for (size_t i = 0; i < shown; i++)
		put_row(t, report, &report->answer[i]);
	term_more(t, shown, report->nr_rows, "row");
}

/* All up to the findings that follow the rows, among which is the next step. */
static void put_head(const struct term *t, const struct cgroup_report *report, size_t rows)
{
	put_title(t, report);
	put_findings(t, report, true);
	put_parts(t, report);
	put_answer(t, report, rows);
	put_findings(t, report, false);
}

static bool head_fits_screen(const struct style *style, const struct cgroup_report *report,
			     size_t rows)
{
	size_t size, lines = 0;
	char *text = NULL;
	const struct term t = { must(open_memstream(&text, &size)), style };

	put_head(&t, report, rows);
	must(fclose(t.out) ? NULL : text);
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	free(text);
	return lines <= SCREEN_LINES;
}

/* Minor rows give way if that keeps the findings on the first screen. */
static size_t count_shown_rows(const struct style *style, const struct cgroup_report *report)
{
	const size_t usual =
		style_rows(style, report->nr_rows, style->detail ? DETAIL_ROWS : TOP_ROWS);

	if (style->top || style->detail || !report->nr_findings)
		return usual;
	for (size_t rows = usual; rows; rows--) {
		const struct cgroup_row *last = &report->answer[rows - 1];

		if (head_fits_screen(style, report, rows))
			return rows;
		if (!last->is_harmless && last->bytes >= report->answer->bytes / MINOR_SHARE)
			break;
	}
	return usual;
}

static void put_members(const struct term *t, const struct cgroup_report *report)
{
	size_t count = live_members(report->profile);
	size_t shown = style_rows(t->style, count, t->style->detail ? DETAIL_ROWS : TOP_MEMBERS);
	int width = MAX(size_width(t), 9);

	if (count)
		term_heading(t, "%7s %*s %*s  PROCESS", "PID", width, "ANONYMOUS", width,
			     report->before ? "CHANGE" : "ITS OWN");
	for (const struct member_change *m = report->members; m < report->members + shown; m++) {
		int used = fprintf(t->out, "%7s %*s %*s  ", size_text(m->member->pid, 1).s, width,
				   bytes_text(t, m->member->anonymous).s, width,
				   m->growth ? amount_text(t, report, m->growth).s : "0");

		term_fit_title(t, m->member->title, (int)t->style->columns - used - 6);
		fputs(m->is_new ? " (new)\n" : "\n", t->out);
	}
	term_more(t, shown, count, "row");
}

static void put_holders(const struct term *t, const struct cgroup_report *report)
{
	size_t shown = style_rows(t->style, report->nr_holders, DETAIL_ROWS);
	int width = MAX(size_width(t), 7);

	if (shown)
		term_heading(t, "%-11s %7s %*s %*s %7s  NAME", "HOLDER", "COUNT", width, "BYTES",
			     width, report->before ? "CHANGE" : "SIZE", "PID");
	for (const struct holder_change *c = report->holders; c < report->holders + shown; c++) {
		const struct holder *h = c->holder;
		int used = fprintf(
			t->out, "%-11s %7s %*s %*s %7s  ", holder_kind_names[h->kind],
			count_text(h->count).s, width, bytes_text(t, h->bytes).s, width,
			amount_text(t, report, report->before ? c->bytes : (int64_t)h->size).s,
			size_text(h->pid, 1).s);

		term_fit(t, h->name, MAX((int)t->style->columns - used, 16));
		fputc('\n', t->out);
	}
	term_more(t, shown, report->nr_holders, "holder");
}

/* Each row that has a stack again, with the frames of its heaviest site. */
static void put_stacks(const struct term *t, const struct cgroup_report *report)
{
	for (size_t i = 0; i < style_rows(t->style, report->nr_rows, DETAIL_ROWS); i++) {
		const struct cgroup_row *row = &report->answer[i];

		if (!row->row || !row->row->stack.count)
			continue;
		fputc('\n', t->out);
		put_row(t, report, row);
		text_site_frames(t, row->row->sites[0]);
	}
}

void text_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	const struct term t = { out, style };

	put_head(&t, report, count_shown_rows(style, report));
	put_members(&t, report);
	if (style->detail) {
		put_holders(&t, report);
		put_stacks(&t, report);
	}
}

static void put_line(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	const struct cgroup_profile *c = report->profile;

	fprintf(out, "%s  charged %s (%s)  reclaimable %s  processes %zu", time_text(c->taken_at).s,
		size_text(c->charged.of[CHARGE_TOTAL], style->scale).s,
		change_text(change_or_zero(report->delta[CHARGE_TOTAL]), style->scale).s,
		size_text(cgroup_reclaimable(c), style->scale).s, live_members(c));
	for (enum cgroup_gap gap = 0; gap < NR_CGROUP_GAPS; gap++)
		if (c->gaps[gap])
			fprintf(out, "  %s", cgroup_gaps[gap].code);
	if (c->nr_members > live_members(c))
		fprintf(out, "  killed %zu", c->nr_members - live_members(c));
	if (report->nr_rows) {
		char *text = cgroup_row_text(report->answer);

		fprintf(out, "  top %s%s %s", report->answer->is_estimate ? "~" : "",
			change_text((int64_t)report->answer->bytes, style->scale).s, SAFE(text));
		free(text);
	}
	fputc('\n', out);
}

void text_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	struct frame_buffer frame;

	if (!style->rows) {
		put_line(out, report, style);
		return;
	}
	text_cgroup(term_frame_open(&frame), report, style);
	term_frame_show(&frame, out, style->rows);
}

void format_standing(FILE *out, const struct standing *standing)
{
	fprintf(out, "Cgroup %s stands: %s level, attached %s ago", SAFE(standing->path),
		level_names[standing->level], duration_text(standing->seconds).s);
	if (standing->missed)
		fprintf(out, ", %s missed at a limit", count_text(standing->missed).s);
	fputc('\n', out);
}

void format_cgroup_baseline(FILE *out, const struct cgroup_profile *c, const char *path,
			    const struct style *style)
{
	struct emitter e = { .out = out };
	size_t count = live_members(c);
	char *word;

	if (style->format != FORMAT_TEXT) {
		emit_object(&e, NULL);
		emit_string(&e, "cgroup", c->path);
		emit_string(&e, "file", path);
		emit_object_end(&e);
		return;
	}
	word = shell_word(c->path);
	fprintf(out,
		"Baseline of %s: %s charged, %zu process%s. Let it grow, then run\n"
		"  nmtctl diff --cgroup %s\n",
		SAFE(c->name ?: c->path), size_text(c->charged.of[CHARGE_TOTAL], 0).s, count,
		count == 1 ? "" : "es", SAFE(word));
	free(word);
}
