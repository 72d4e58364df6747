// SPDX-License-Identifier: GPL-2.0-only
/* Putting a cgroup's report together. */
#include <stdlib.h>
#include <string.h>

#include "analysis/cgroup.h"
#include "util/alloc.h"

/* The kernel charges each CPU ahead by 256 KiB, and brings memory.stat up to date as lazily. */
#define NOISE (1ULL << 20)
/* A cache or a buffer that fills is the answer only if it has gained this many times more. */
#define HARMLESS_DISCOUNT 8

static uint64_t row_weight(const struct cgroup_row *row)
{
	return row->is_harmless ? row->bytes / HARMLESS_DISCOUNT : row->bytes;
}

static int compare_rows(const void *a, const void *b)
{
	const struct cgroup_row *x = a, *y = b;

	return COMPARE(row_weight(y), row_weight(x)) ?: strcmp(x->text, y->text);
}

static void row_free(struct cgroup_row *row)
{
	free(row->text);
	free(row->members);
}

static void rank_answer(struct cgroup_report *report, bool every_row)
{
	size_t kept = 0;

	for (size_t i = 0; i < report->nr_rows; i++) {
		struct cgroup_row *row = &report->answer[i];
		bool is_measured = row->holder || row->row;

		if (row->bytes >= (every_row ? 1 : is_measured ? NOISE / 2 : NOISE))
			report->answer[kept++] = *row;
		else
			row_free(row);
	}
	report->nr_rows = kept;
	if (kept)
		qsort(report->answer, kept, sizeof(*report->answer), compare_rows);
}

/* A cgroup that did not exist was charged nothing. */
static uint64_t charge_of(const struct cgroup_profile *c, enum charge part)
{
	return !c || (c->gaps[GAP_VANISHED] && c->charged.of[CHARGE_TOTAL] == UNKNOWN) ?
		       0 :
		       c->charged.of[part];
}

struct cgroup_report *cgroup_report_new(const struct cgroup_profile *before,
					const struct cgroup_profile *c,
					const struct request *request, bool whole)
{
	struct cgroup_report *report = new_array(1, sizeof(*report));

	report->before = before;
	report->profile = c;
	for (enum charge part = 0; part < NR_CHARGES; part++)
		report->delta[part] = change_between(charge_of(before, part), c->charged.of[part]);
	cgroup_compare_members(report, request, whole);
	cgroup_blame_stacks(report);
	cgroup_blame_holders(report, request->scale);
	rank_answer(report, request->every_row);
	cgroup_add_findings(report, request->scale);
	return report;
}

void cgroup_report_free(struct cgroup_report *report)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		free(report->findings[i].text);
	free(report->findings);
	for (size_t i = 0; i < report->nr_rows; i++)
		row_free(&report->answer[i]);
	free(report->answer);
	for (size_t i = 0; i < report->nr_members; i++)
		member_change_free(&report->members[i]);
	free(report->members);
	free(report->holders);
	free(report);
}
