// SPDX-License-Identifier: GPL-2.0-only
/* The findings of a cgroup's report. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/findings.h"
#include "util/alloc.h"

#define NOTABLE_ENDED (4 * MiB)

/* What the last state itself says first: that the memory was elsewhere, or else its first row. */
static char *last_words(const struct profile *p, uint64_t scale)
{
	struct report *report = report_new(NULL, p, &(struct request){ .scale = scale });
	const char *others = "";
	char *text = NULL;

	for (size_t i = 0; i < report->nr_findings && !text; i++)
		if (report->findings[i].code == FINDING_NOT_THE_CAUSE)
			text = finding_text(&report->findings[i]);
		else if (report->findings[i].code == FINDING_ONE_OF_SEVERAL)
			others = " Other processes may have grown as it did.";
	if (!text && report->answer.count) {
		const struct row *first = report->answer.all;
		char *row = row_text(first);

		text = new_string("It had %s%s in %s.%s", row_is_estimate(first, p) ? "about " : "",
				  size_text(first->amount, scale).s, row, others);
		free(row);
	}
	report_free(report);
	return text ?: must(strdup(""));
}

static void find_kills(struct cgroup_report *report, enum process_state state, uint64_t scale)
{
	const struct cgroup_profile *c = report->profile;
	const struct member *last = NULL;
	char *label, *words;
	size_t count = 0;

	for (const struct member *m = c->members; m < c->members + c->nr_members; m++) {
		if (!m->killed || !m->profile || m->profile->process.state != state)
			continue;
		count++;
		/* A daemon kills a whole service at once, and the largest process then says most. */
		if (!last || (state != STATE_OOM_KILLED &&
			      m->profile->total.resident > last->profile->total.resident))
			last = m;
	}
	if (!last)
		return;
	label = member_label(last);
	words = last_words(last->profile, scale);
	cgroup_add_finding(
		report, state == STATE_OOM_KILLED ? "oom-kills" : "kills", true,
		new_string("%zu process%s %s here, %s%s at %s. %s See `nmtctl snapshot --id %" PRIu64
			   "`.",
			   count, count == 1 ? " was" : "es were",
			   state == STATE_OOM_KILLED ? "oom-killed" : "killed by SIGKILL",
			   count == 1		     ? "" :
			   state == STATE_OOM_KILLED ? "the last being " :
						       "the largest being ",
			   label, time_text(last->profile->process.ended_at).s, words, last->id));
	free(words);
	free(label);
}

static void find_limit(struct cgroup_report *report, uint64_t scale)
{
	const struct cgroup_profile *c = report->profile;
	uint64_t total = c->charged.of[CHARGE_TOTAL], near = c->limit - c->limit / 5;
	uint64_t firm = excess(total, known_or_zero(cgroup_reclaimable(c)));

	if (c->limit == UNKNOWN || total == UNKNOWN || total < near)
		return;
	if (firm >= near)
		cgroup_add_finding(
			report, "cgroup-limit", true,
			new_string(
				"The cgroup is at %s of %s, and only %s of that can be reclaimed. At the limit the kernel kills.",
				size_text(total, scale).s, size_text(c->limit, scale).s,
				size_text(total - firm, scale).s));
	else
		cgroup_add_finding(
			report, "full-of-cache", true,
			new_string(
				"The cgroup is at %s of %s, but %s of that is cache, which the kernel reclaims before it kills.",
				size_text(total, scale).s, size_text(c->limit, scale).s,
				size_text(total - firm, scale).s));
}

static void find_turnover(struct cgroup_report *report, uint64_t scale)
{
	if (report->ended_bytes < NOTABLE_ENDED)
		return;
	cgroup_add_finding(
		report, "processes-ended", false,
		new_string(
			"%zu process%s ended since the baseline, and had %s then. A new process counts from its start, so the rows can add up to more than the cgroup has gained.",
			report->nr_ended, report->nr_ended == 1 ? " has" : "es have",
			size_text(report->ended_bytes, scale).s));
}

/* A holder has no stack, and its mappings may last only a moment. */
static void advise_on_holder(struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile;
	const struct cgroup_row *row = report->answer;

	if (!report->before || !report->nr_rows || !row->holder || row->is_harmless ||
	    row->part != CHARGE_SHARED_MEMORY)
		return;
	for (const struct member *m = c->members; m < c->members + c->nr_members; m++)
		if (m->pid == row->holder->pid && m->profile && !m->killed)
			cgroup_add_finding(
				report, "watch-mappings", false,
				new_string(
					"The code behind the first row is not known. If the process maps that memory, `nmtctl events --pid %" PRIu64
					" --detail --count 20` shows the stacks that do.",
					m->pid));
}

void cgroup_add_findings(struct cgroup_report *report, uint64_t scale)
{
	find_kills(report, STATE_OOM_KILLED, scale);
	find_kills(report, STATE_EXITED, scale);
	find_limit(report, scale);
	find_turnover(report, scale);
	advise_on_holder(report);
	find_in_members(report, scale);
}
