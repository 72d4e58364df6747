// SPDX-License-Identifier: GPL-2.0-only
/* The text report of one profile. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/text.h"
#include "util/alloc.h"

#define TOP_SITES 5
#define TOP_CHILDREN 10
#define DETAIL_SITES 20

static void put_ending(const struct term *t, const struct process *process)
{
	uint64_t signal = known_or_zero(process->exit_signal);
	const char *signal_name = signal < INT_MAX ? sigabbrev_np((int)signal) : NULL;
	char how[64] = "Ended";

	if (process->state == STATE_OOM_KILLED)
		snprintf(how, sizeof(how), "Ran out of memory and was oom-killed");
	else if (signal && signal_name)
		snprintf(how, sizeof(how), "Killed by SIG%s", signal_name);
	else if (signal)
		snprintf(how, sizeof(how), "Killed by signal %" PRIu64, signal);
	else if (process->exit_code != UNKNOWN)
		snprintf(how, sizeof(how), "Exited with status %" PRIu64, process->exit_code);
	term_ink(t, process->state == STATE_OOM_KILLED || signal ? INK_ALERT : INK_PLAIN);
	term_paragraph(t, "", "%s%s%s. This is its last state.", how,
		       process->ended_at == UNKNOWN ? "" : " at ",
		       process->ended_at == UNKNOWN ? "" : time_text(process->ended_at).s);
	term_ink(t, INK_PLAIN);
}

static uint64_t seconds_between(uint64_t from, uint64_t to)
{
	return from == UNKNOWN || to == UNKNOWN || to < from ? UNKNOWN : to - from;
}

static void put_process(const struct term *t, const struct process *process)
{
	term_ink(t, INK_BOLD);
	term_fit(t, process->comm, 32);
	if (process->pid != UNKNOWN)
		fprintf(t->out, " %" PRIu64, process->pid);
	term_ink(t, INK_PLAIN);
}

static void put_period(const struct term *t, const struct process *now, const struct diff *d)
{
	const struct process *then = d ? &d->before->process : NULL;
	uint64_t until = MIN(now->ended_at, now->taken_at), events = now->sequence;

	if (!d) {
		fprintf(t->out, "   tracked %s",
			duration_text(seconds_between(now->started_at, until)).s);
	} else if (d->same_space && then->taken_at > now->taken_at) {
		fputs("   against a later snapshot", t->out);
	} else if (d->same_space) {
		fprintf(t->out, "   change over %s",
			duration_text(seconds_between(then->taken_at, until)).s);
		if (events != UNKNOWN && then->sequence <= events)
			events -= then->sequence;
	} else {
		fputs("   compared with ", t->out);
		put_process(t, then);
		fputs(then->id == now->id && then->pid == now->pid ? " before its exec" : "",
		      t->out);
	}
	fprintf(t->out, "   %s event%s", count_text(events).s, plural(events));
}

void text_title(const struct term *t, const struct profile *p, const struct diff *d)
{
	const struct health *health = &p->health;

	put_process(t, &p->process);
	put_period(t, &p->process, d);
	if (health->lost_events != UNKNOWN)
		fprintf(t->out, ", %s lost",
			health->lost_events ? count_text(health->lost_events).s : "none");
	fputc('\n', t->out);
	if (p->process.state != STATE_LIVE)
		put_ending(t, &p->process);
	for (size_t i = 0; i < health->nr_degraded; i++) {
		term_ink(t, INK_ALERT);
		term_paragraph(t, "Degraded: ", "%s", health->degraded[i].text);
		term_ink(t, INK_PLAIN);
	}
	if (known_or_zero(health->repaired_bytes))
		term_paragraph(t, "Repaired: ", "%s came from the kernel's map, and has no stacks",
			       bytes_text(t, health->repaired_bytes).s);
}

static void put_extra(const struct term *t, const char *label, uint64_t before, uint64_t now,
		      const char *remark)
{
	struct short_text change = figure_change(t, FIG_RESIDENT, change_between(before, now));

	if (known_or_zero(now) || *change.s)
		fprintf(t->out, "%-13s %*s%s%s%s%s\n", label, size_width(t), bytes_text(t, now).s,
			*change.s ? " " : "", change.s, *remark ? "   " : "", remark);
}

void text_extras(const struct term *t, const struct profile *p, const struct diff *d)
{
	const struct extras *now = &p->extras, *then = d ? &d->before->extras : now;
	bool heavy = now->page_tables > MAX(known_or_zero(p->total.resident) / 8, 4U << 20);

	fputc('\n', t->out);
	put_extra(t, "Page tables", then->page_tables, now->page_tables,
		  heavy ? "on top of resident; scattered touches make them" : "");
	put_extra(t, "Lazily freed", then->lazily_freed, now->lazily_freed,
		  "still resident, until the kernel needs it (MADV_FREE)");
	put_extra(t, "Huge pages", then->transparent_huge, now->transparent_huge,
		  "transparent; part of resident");
	put_extra(t, "Hugetlb", then->hugetlb, now->hugetlb, "on top of resident");
	put_extra(t, "Tracker", p->health.tracker_bytes, p->health.tracker_bytes,
		  "nmt's own memory for this process");
}

static char *add_limit(char *end, const char *name, uint64_t used, uint64_t limit, uint64_t scale)
{
	if (used == UNKNOWN || limit == UNKNOWN || !limit)
		return end;
	return end + sprintf(end, "   %s %.0f%% of %s", name, 100.0 * (double)used / (double)limit,
			     size_text(limit, scale).s);
}

void text_limits(const struct term *t, const struct profile *p)
{
	const struct limits *l = &p->limits;
	uint64_t scale = t->style->scale;
	char text[512] = "", *end = text;

	if (p->extras.mappings != UNKNOWN && l->max_map_count != UNKNOWN)
		end += sprintf(end, "mappings %s of %s", count_text(p->extras.mappings).s,
			       count_text(l->max_map_count).s);
	end = add_limit(end, "RLIMIT_AS", p->total.reserved, l->address_space, scale);
	end = add_limit(end, "commit", l->committed_as, l->commit_limit, scale);
	add_limit(end, "cgroup", l->cgroup_current, l->cgroup_max, scale);
	if (*text)
		term_paragraph(t, "Limits: ", "%s", text + strspn(text, " "));
}

struct site_list {
	enum figure figures[2];
	const char *titles[2];
	const char *title;
};

static void put_sites(const struct term *t, const struct profile *p, const struct site_list *list)
{
	const enum figure first = list->figures[0], second = list->figures[1];
	const struct site **sites = rank_sites(p, first, SORT_SIZE);
	size_t limit = style_rows(t->style, p->nr_sites, TOP_SITES), count = 0;
	struct site_row *rows = new_array(limit, LOOKALIKES * sizeof(*rows));
	int width = MAX(size_width(t), 9), column = 2 * width + 3;

	for (size_t i = 0; i < MIN(p->nr_sites, limit * LOOKALIKES); i++) {
		const uint64_t *of = sites[i]->usage.of;

		if (known_or_zero(of[first]))
			rows[count++] = (struct site_row){ .site = sites[i],
							   .amounts = { of[first], of[second] } };
	}
	count = merge_site_rows(t, rows, count, column);
	if (count)
		term_heading(t, "%*s %*s  %s", width, list->titles[0], width, list->titles[1],
			     list->title);
	for (size_t i = 0; i < MIN(count, limit); i++) {
		fprintf(t->out, "%*s %*s  ", width, figure_text(t, first, rows[i].amounts[0]).s,
			width, figure_text(t, second, rows[i].amounts[1]).s);
		text_site(t, &rows[i], column);
	}
	free(rows);
	free(sites);
}

static void put_top_sites(const struct term *t, const struct profile *p)
{
	static const struct site_list lists[] = {
		{ { FIG_RESERVED, FIG_COMMITTED }, { "RESERVED", "COMMITTED" }, "LARGEST SITES" },
		{ { FIG_COMMITTED, FIG_RESIDENT }, { "COMMITTED", "RESIDENT" }, "LARGEST SITES" },
		{ { FIG_RESIDENT, FIG_COMMITTED }, { "RESIDENT", "COMMITTED" }, "LARGEST SITES" },
		{ { FIG_SWAPPED, FIG_RESIDENT }, { "SWAPPED", "RESIDENT" }, "LARGEST SITES" },
		{ { FIG_MALLOC, FIG_MALLOC_BLOCKS }, { "MALLOC", "BLOCKS" }, "LIVE BLOCKS BY SITE" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct site_list list = lists[i];
		enum figure figure = list.figures[0];

		if (figure == FIG_MALLOC && p->process.malloc_mode == MALLOC_SAMPLED)
			list.title = "LIVE BLOCKS BY SITE (ESTIMATES)";
		if (figure == style_figure(t->style) ||
		    (t->style->by == FIG_COUNT && figure >= FIG_MALLOC))
			put_sites(t, p, &list);
	}
}

static int compare_children(const void *a, const void *b)
{
	const struct child *x = a, *y = b;

	return COMPARE(known_or_zero(y->usage.peak_committed), known_or_zero(x->usage.peak_committed)) ?:
		       COMPARE(x->id, y->id);
}

static void put_children(const struct term *t, const struct profile *p)
{
	size_t shown = style_rows(t->style, p->nr_children, TOP_CHILDREN);
	struct child *children = new_array(p->nr_children, sizeof(*children));

	memcpy(children, p->children, p->nr_children * sizeof(*children));
	qsort(children, p->nr_children, sizeof(*children), compare_children);
	term_heading(t, "%-16s %7s %6s  %-10s %14s %14s", "CHILD", "PID", "ID", "STATE",
		     "PEAK COMMITTED", "PEAK RESIDENT");
	for (const struct child *c = children; c < children + shown; c++) {
		term_pad(t, c->comm, 16);
		fprintf(t->out, " %7s %6s  %-10s %14s %14s\n", size_text(c->pid, 1).s,
			size_text(c->id, 1).s, state_names[c->state],
			bytes_text(t, c->usage.peak_committed).s,
			bytes_text(t, c->usage.peak_resident).s);
	}
	term_more(t, shown, p->nr_children, "descendant");
	free(children);
}

static void put_detail(const struct term *t, const struct profile *p)
{
	const struct site **sites = rank_sites(p, style_figure(t->style), t->style->sort);
	size_t shown = style_rows(t->style, p->nr_sites, DETAIL_SITES);

	for (size_t i = 0; i < shown; i++)
		text_site_detail(t, sites[i], NULL);
	term_more(t, shown, p->nr_sites, "site");
	text_map(t, p);
	free(sites);
}

void text_profile(FILE *out, const struct profile *p, const struct style *style)
{
	const struct term t = { out, style };

	text_title(&t, p, NULL);
	text_table(&t, p, NULL, MAX(style->top, TABLE_ROWS));
	text_heap(&t, p, NULL);
	put_top_sites(&t, p);
	text_suggest_malloc(&t, p, NULL);
	text_findings(&t, p, NULL);
	if (p->nr_children)
		put_children(&t, p);
	text_extras(&t, p, NULL);
	text_limits(&t, p);
	if (style->detail)
		put_detail(&t, p);
}
