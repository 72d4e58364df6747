// SPDX-License-Identifier: GPL-2.0-only
/* The lines of a text report that concern the whole process: its title, extras and limits. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "format/text.h"
#include "util/signal_name.h"

static void put_ending(const struct term *t, const struct process *process)
{
	uint64_t signal = known_or_zero(process->exit_signal);
	const char *name = signal_name(signal);
	char how[64] = "Ended";

	if (process->state == STATE_OOM_KILLED)
		snprintf(how, sizeof(how), "Ran out of memory and was oom-killed");
	else if (name)
		snprintf(how, sizeof(how), "Killed by SIG%s", name);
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
	} else if (d->relation == RELATION_SAME && then->taken_at > now->taken_at) {
		fputs("   against a later snapshot", t->out);
	} else if (diff_has_one_space(d)) {
		fprintf(t->out, "   change over %s",
			duration_text(seconds_between(then->taken_at, until)).s);
		if (d->relation == RELATION_SAME && events != UNKNOWN && then->sequence <= events)
			events -= then->sequence;
	} else {
		fputs("   compared with ", t->out);
		put_process(t, then);
		fputs(d->relation == RELATION_EXECED ? " before its exec" : "", t->out);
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
		if (!degraded_is_fault(health->degraded[i].code))
			continue;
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

void text_extras(const struct term *t, const struct report *report)
{
	const struct profile *p = report->profile;
	const struct extras *now = &p->extras,
			    *then = report->diff ? &report->diff->before->extras : now;

	fputc('\n', t->out);
	if (sharing_matters(p, report->diff))
		put_extra(t, "PSS", then->pss, now->pss,
			  "resident, with each shared page split among its users");
	put_extra(t, "Page tables", then->page_tables, now->page_tables,
		  report->has_heavy_page_tables ?
			  "on top of resident; scattered touches make them" :
			  "");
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
