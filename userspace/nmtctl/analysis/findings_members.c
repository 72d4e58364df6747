// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a cgroup's report passes on of its members' own findings. Each kind is told once, of the member
 * for which it matters most, so that two hundred workers do not fill the screen.
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/cgroup.h"
#include "analysis/findings.h"
#include "util/alloc.h"
#include "util/name.h"

#define EXPLAINED_ROWS 3
#define MINOR_ROW 4 /* one of less than this fraction of the first is not explained */

/* The members that have one kind of finding, and its text for the weightiest. */
struct pick {
	const struct member *member;
	char *text;
	uint64_t weight;
	size_t count;
};

/* Takes over @text. */
static void pick_offer(struct pick *pick, const struct member *member, uint64_t weight, char *text)
{
	if (pick->count++ && weight <= pick->weight) {
		free(text);
		return;
	}
	free(pick->text);
	*pick = (struct pick){ member, text, weight, pick->count };
}

/* Whoever asked about the cgroup wants the next diff to be of the cgroup too. */
static void advise_malloc(struct cgroup_report *report)
{
	char *word = shell_word(report->profile->path);

	cgroup_add_finding(
		report, finding_kinds[FINDING_TRACK_MALLOC].code, false,
		new_string(
			"To see who holds the blocks, run `nmtctl baseline --cgroup %s --malloc`, let it grow, and diff.",
			word));
	free(word);
}

static void pick_tell(const struct pick *pick, struct cgroup_report *report, const char *code)
{
	char *label, others[48] = "";

	if (!pick->count)
		return;
	label = member_label(pick->member);
	if (pick->count > 1)
		snprintf(others, sizeof(others), ", and %zu more like it", pick->count - 1);
	cgroup_add_finding(report, code, false, new_string("%s%s: %s", label, others, pick->text));
	free(label);
}

/* Whether a finding of the process that has most of @row says something about that row. */
static bool explains_row(enum finding_code code, const struct cgroup_row *row,
			 const struct cgroup_report *report)
{
	const struct member_change *member = row->members[0];
	bool is_first_in_both = row == report->answer && row->row == member->anonymous->answer.all;

	switch (code) {
	case FINDING_HUGE_PAGES:
		return true;
	case FINDING_COPY_ON_WRITE:
		return row->row->cause == CAUSE_COPY_ON_WRITE;
	case FINDING_TOUCHED_AGAIN:
		return row->row->figure == FIG_TOUCHED;
	case FINDING_FRAGMENTATION:
		return row->row->heap == HEAP_MALLOC;
	case FINDING_ENDED_STACKS:
		return same_name(row->row->sites[0]->category, CATEGORY_STACK);
	case FINDING_TRACK_MALLOC:
	case FINDING_DUMP_HEAP:
		return row->row->heap;
	case FINDING_NATIVE_ONLY:
	case FINDING_NO_SYMBOLS:
		return is_first_in_both;
	case FINDING_GREW_INSIDE:
		return is_first_in_both && member->old;
	default:
		return false;
	}
}

static void pick_for_rows(struct pick *picks, const struct cgroup_report *report)
{
	for (size_t i = 0; i < report->nr_rows && i < EXPLAINED_ROWS; i++) {
		const struct cgroup_row *row = &report->answer[i];
		const struct report *own;

		if (!row->row || row->bytes < report->answer->bytes / MINOR_ROW)
			continue;
		own = row->members[0]->anonymous;
		for (const struct finding *f = own->findings; f < own->findings + own->nr_findings;
		     f++)
			if (!picks[f->code].count && explains_row(f->code, row, report))
				pick_offer(&picks[f->code], row->members[0]->member, 0,
					   finding_text(f));
	}
}

/* Peaks and limits are those of the whole process, so its anonymous memory alone cannot judge them. */
static void pick_for_process(struct pick *picks, const struct member_change *change, uint64_t scale)
{
	const struct profile *p = change->member->profile;
	struct report *own = new_array(1, sizeof(*own));
	struct finder finder = { own, p, NULL, scale };
	struct diff since = { .after = p, .relation = change->anonymous->diff->relation };

	find_limit_trouble(&finder);
	if (change->old) {
		since.before = change->old->profile;
		finder.d = &since;
	}
	find_spike(&finder);
	for (const struct finding *f = own->findings; f < own->findings + own->nr_findings; f++)
		if (f->code == FINDING_SPIKE)
			pick_offer(&picks[f->code], change->member,
				   excess(p->total.peak_resident, p->total.resident),
				   finding_text(f));
		else if (f->code == FINDING_MAPPING_LIMIT || f->code == FINDING_ADDRESS_SPACE_LIMIT)
			pick_offer(&picks[f->code], change->member, 0, finding_text(f));
	report_free(own);
}

static void pick_degraded(struct pick *picks, const struct member *member)
{
	const struct health *health = &member->profile->health;

	for (size_t i = 0; i < health->nr_degraded; i++) {
		const struct degraded *reason = &health->degraded[i];

		if (degraded_is_fault(reason->code))
			pick_offer(&picks[reason->code], member, 0,
				   new_string("Degraded: %s.", reason->text));
	}
}

void find_in_members(struct cgroup_report *report, uint64_t scale)
{
	struct pick picks[NR_FINDING_CODES] = {}, degraded[NR_DEGRADED_CODES] = {};

	pick_for_rows(picks, report);
	for (const struct member_change *m = report->members;
	     m < report->members + report->nr_members; m++) {
		if (m->anonymous)
			pick_for_process(picks, m, scale);
		if (m->member->profile && !m->member->killed)
			pick_degraded(degraded, m->member);
	}
	for (enum finding_code code = 0; code < NR_FINDING_CODES; code++) {
		if (code == FINDING_TRACK_MALLOC && picks[code].count &&
		    picks[code].member->profile->process.level == LEVEL_DETAIL)
			advise_malloc(report);
		else
			pick_tell(&picks[code], report, finding_kinds[code].code);
		free(picks[code].text);
	}
	for (enum degraded_code code = 0; code < NR_DEGRADED_CODES; code++) {
		pick_tell(&degraded[code], report, "degraded-process");
		free(degraded[code].text);
	}
}
