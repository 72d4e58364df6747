// SPDX-License-Identifier: GPL-2.0-only
/* A spike: memory that the process had at its peak, and has given back since. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/peaks.h"
#include "analysis/rows.h"
#include "util/alloc.h"

#define NOTABLE_SPIKE (16 * MiB)
#define NOTABLE_UNTOUCHED_SPIKE (64 * MiB)
#define MINOR_SPIKE 10 /* one of less than this fraction of its peak is not told */

/* How far @peak is above the total's figure, now and at any baseline; 0 if that is too little. */
static uint64_t height_of(const struct finder *f, enum figure peak, enum figure figure)
{
	const struct usage *total = &f->p->total;
	uint64_t height = excess(total->of[peak], total->of[figure]);

	if (f->d && f->d->relation == RELATION_SAME) {
		const struct usage *before = &f->d->before->total;

		if (total->of[peak] <= known_or_zero(before->of[peak]))
			return 0;
		height = MIN(height, excess(total->of[peak], known_or_zero(before->of[figure])));
	}
	return height >= MAX(NOTABLE_SPIKE, total->of[peak] / MINOR_SPIKE) ? height : 0;
}

static uint64_t spike_height(const struct finder *f, enum figure figure)
{
	return height_of(f, figure, figure_base(figure));
}

/* Who has given back most of what it had of @figure. */
static struct rows spike_culprits(const struct profile *p, enum figure figure)
{
	struct shares shares = {};

	for (const struct site *site = p->sites; site < p->sites + p->nr_sites; site++)
		shares_add(&shares,
			   site_share(site, figure,
				      change_between(
					      known_or_zero(site->usage.of[figure_base(figure)]),
					      site->usage.of[figure])));
	return rows_from_shares(&shares);
}

/* Whether the first row names who held the memory, and not just where it lay. */
static bool names_holder(const struct rows *rows, uint64_t height)
{
	return rows->count && rows->all->stack.count && !rows->all->heap &&
	       rows_sum(rows) >= height / 2;
}

/* Blocks are the best evidence, then mappings that went with the spike, and then touches. */
static void blame_spike(const struct finder *f, struct finding *finding, enum figure figure,
			uint64_t height)
{
	const enum figure evidence[] = { FIG_AT_PEAK_MALLOC, FIG_AT_PEAK_COMMITTED,
					 FIG_AT_PEAK_TOUCHED };
	struct rows rows = {};
	bool is_touched;

	for (size_t i = 0; i < ARRAY_SIZE(evidence) && !names_holder(&rows, height); i++) {
		rows_free(&rows);
		/* Mappings far larger than the pages say little of who had those. */
		if (evidence[i] != FIG_AT_PEAK_COMMITTED || figure == evidence[i] ||
		    fall_from_peak(f->p, evidence[i]) / 2 <= height)
			rows = spike_culprits(f->p, evidence[i]);
	}
	if (!names_holder(&rows, height)) {
		rows_free(&rows);
		rows = spike_culprits(f->p, figure);
	}
	finding->culprits = rows;
	if (!rows.count)
		return;
	is_touched = rows.all->figure == FIG_AT_PEAK_TOUCHED;
	finding->blame = new_string("%s%s of it %s", is_touched ? "About " : "",
				    finder_bytes(f, MIN(rows.all->amount, height)).s,
				    rows.all->heap || !rows.all->stack.count ? "was in" :
				    is_touched				     ? "was touched by" :
									       "was held by");
}

static uint64_t time_of_peak(const struct profile *p, enum figure figure)
{
	if (figure == FIG_AT_PEAK_RESIDENT)
		return p->peak_at.resident;
	return figure == FIG_AT_PEAK_MALLOC ? p->peak_at.malloc : p->peak_at.committed;
}

static void tell_spike(const struct finder *f, enum figure figure, uint64_t height)
{
	const struct process *process = &f->p->process;
	uint64_t time = time_of_peak(f->p, figure), end = MIN(process->ended_at, process->taken_at);
	struct finding *finding = finding_add(
		f, FINDING_SPIKE, "A spike of %s has come and gone: %s reached %s at %s, %s %s.",
		finder_bytes(f, height).s, figures[figure_base(figure)].name,
		finder_bytes(f, f->p->total.of[figure]).s, time_text(time).s,
		duration_text(time == UNKNOWN ? UNKNOWN : excess(end, time)).s,
		process->state == STATE_LIVE ? "ago" : "before the end");

	if (figure == FIG_AT_PEAK_RESIDENT && process->at_peak_is_older)
		finding->sequel = new_string(
			"That is the highest count by site. The kernel's own peak, at another time, is %s.",
			finder_bytes(f, f->p->total.peak_resident).s);
	blame_spike(f, finding, figure, height);
}

void find_spike(const struct finder *f)
{
	uint64_t resident = spike_height(f, FIG_AT_PEAK_RESIDENT),
		 committed = spike_height(f, FIG_AT_PEAK_COMMITTED),
		 blocks = spike_height(f, FIG_AT_PEAK_MALLOC),
		 by_kernel = height_of(f, FIG_PEAK_RESIDENT, FIG_RESIDENT);

	/* A count lags behind a steep rise, and the peak of the mappings is exact. */
	if (committed > resident && committed / 8 * 7 <= by_kernel)
		tell_spike(f, FIG_AT_PEAK_COMMITTED, committed);
	else if (resident)
		tell_spike(f, FIG_AT_PEAK_RESIDENT, resident);
	else if (blocks)
		tell_spike(f, FIG_AT_PEAK_MALLOC, blocks);
	else if (committed >= NOTABLE_UNTOUCHED_SPIKE)
		tell_spike(f, FIG_AT_PEAK_COMMITTED, committed);
	else if (by_kernel && f->d && f->d->relation == RELATION_SAME &&
		 f->p->total.at_peak.resident != UNKNOWN)
		finding_add(
			f, FINDING_SPIKE,
			"A spike of %s has come and gone: resident reached %s. It was too brief for its pages to be counted, so who made it is not known.",
			finder_bytes(f, by_kernel).s, finder_bytes(f, f->p->total.peak_resident).s);
}
