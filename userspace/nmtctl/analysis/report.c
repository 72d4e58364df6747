// SPDX-License-Identifier: GPL-2.0-only
/* Putting a report together. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/answer.h"
#include "analysis/diff.h"
#include "analysis/findings.h"
#include "analysis/peaks.h"
#include "analysis/rank.h"
#include "analysis/rows.h"
#include "util/alloc.h"

#define NOTABLE_PAGE_TABLES (4 * MiB)
#define NOTABLE_TOUCHED (4 * MiB)

static void report_add_list(struct report *report, enum figure figure)
{
	static const enum figure shown_beside[NR_FIGURES] = {
		[FIG_RESERVED] = FIG_COMMITTED,	  [FIG_COMMITTED] = FIG_RESIDENT,
		[FIG_RESIDENT] = FIG_COMMITTED,	  [FIG_SWAPPED] = FIG_RESIDENT,
		[FIG_MALLOC] = FIG_MALLOC_BLOCKS, [FIG_PRIVATE] = FIG_RESIDENT,
	};
	const struct profile *p = report->profile;
	enum figure second = figures[figure].now ?: shown_beside[figure];
	struct shares shares = {};

	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct site *site = &p->sites[i];
		struct share share =
			site_share(site, figure, change_between(0, site->usage.of[figure]));

		share.second = site->usage.of[second];
		shares_add(&shares, share);
	}
	*APPEND(report->lists, report->nr_lists) =
		(struct site_list){ figure, second, rows_from_shares(&shares) };
}

static bool answer_has_touches(const struct report *report)
{
	for (size_t i = 0; i < report->answer.count; i++)
		if (report->answer.all[i].figure == FIG_TOUCHED &&
		    report->answer.all[i].amount >= NOTABLE_TOUCHED)
			return true;
	return false;
}

/* A process ends for its pages, so those rank its last state. Mappings far beyond them follow. */
static void report_add_last_lists(struct report *report)
{
	const struct profile *p = report->profile;
	bool touches_first = answer_has_touches(report);

	if (touches_first)
		report_add_list(report, FIG_TOUCHED);
	report_add_list(report, FIG_RESIDENT);
	if (!touches_first && known_or_zero(p->total.touched) >= NOTABLE_TOUCHED)
		report_add_list(report, FIG_TOUCHED);
	if (p->process.state != STATE_OOM_KILLED && p->total.committed / 4 * 3 > p->total.resident)
		report_add_list(report, FIG_COMMITTED);
}

/* The better evidence comes first. */
static void report_add_lists(struct report *report, enum figure by)
{
	const struct profile *p = report->profile;

	if (figure_has(by, FIGURE_AT_PEAK)) {
		report_add_list(report, FIG_AT_PEAK_MALLOC);
		report_add_list(report, by);
		report_add_list(report, FIG_AT_PEAK_TOUCHED);
		return;
	}
	if (by) {
		report_add_list(report, by);
		return;
	}
	report_add_list(report, FIG_MALLOC);
	if (p->process.state != STATE_LIVE && profile_knows_pages(p)) {
		report_add_last_lists(report);
		return;
	}
	if (answer_has_touches(report))
		report_add_list(report, FIG_TOUCHED);
	report_add_list(report, FIG_COMMITTED);
}

static void report_add_findings(struct report *report, const struct request *request)
{
	const struct finder finder = { report, report->profile, report->diff, request->scale };

	find_charges_at_kill(&finder);
	if (report->diff)
		find_growth_elsewhere(&finder);
	find_spike(&finder);
	find_page_causes(&finder);
	find_heap_trouble(&finder);
	find_next_step(&finder);
	find_missing_lines(&finder);
	find_limit_trouble(&finder);
}

struct report *report_new(const struct profile *before, const struct profile *p,
			  const struct request *wanted)
{
	struct report *report = new_array(1, sizeof(*report));
	struct request resolved = *wanted;
	const struct request *request = &resolved;

	if (resolved.by == FIG_PEAK)
		resolved.by = telling_peak(p);
	report->profile = p;
	report->figure = request->by ?: FIG_COMMITTED;
	report->sites = rank_sites(p, report->figure, request->sort);
	report->regions = rank_regions(p, request->by, request->sort);
	report->children = rank_children(p);
	report->has_heavy_page_tables =
		p->extras.page_tables >
		MAX(known_or_zero(p->total.resident) / 8, NOTABLE_PAGE_TABLES);
	if (before)
		report->diff = diff_new(before, p, request->by, request->sort);
	answer_build(report, request);
	if (!before)
		report_add_lists(report, request->by);
	report_add_findings(report, request);
	return report;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->nr_findings; i++) {
		free(report->findings[i].text);
		free(report->findings[i].sequel);
		free(report->findings[i].blame);
		rows_free(&report->findings[i].culprits);
	}
	free(report->findings);
	for (size_t i = 0; i < report->nr_lists; i++)
		rows_free(&report->lists[i].rows);
	free(report->lists);
	rows_free(&report->answer);
	rows_free(&report->shrunk);
	if (report->diff)
		diff_free(report->diff);
	free(report->children);
	free(report->regions);
	free(report->sites);
	free(report);
}
