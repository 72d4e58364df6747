// SPDX-License-Identifier: GPL-2.0-only
/* The answer: rows by the best evidence or by one figure, without those too small to matter. */
#include <sys/param.h>

#include "analysis/answer.h"
#include "analysis/evidence.h"
#include "analysis/heaps.h"
#include "analysis/rows.h"
#include "util/alloc.h"

/* A process at rest can gain this much, by paging in code and by filling its allocator's caches. */
#define NOISE (512ULL << 10)
#define EXACT_NOISE (32ULL << 10) /* neither of those adds to blocks that are counted one by one */
#define MINOR_ROW 100 /* a row is noise only if it is also below this fraction of the first */

/* The ranges that grew are looked up for this many rows, and for this many sites of each. */
#define LOCATED_ROWS 50
#define LOCATED_SITES 8

static struct rows rows_by_figure(const struct report *report, enum figure figure, int sign)
{
	const struct profile *p = report->profile;
	const struct diff *d = report->diff;
	struct shares shares = {};

	for (size_t i = 0; d && i < d->nr_sites; i++)
		shares_add(&shares,
			   site_share(&d->sites[i].site, figure,
				      sign * change_or_zero(d->sites[i].delta.of[figure])));
	for (size_t i = 0; !d && i < p->nr_sites; i++)
		shares_add(&shares, site_share(&p->sites[i], figure,
					       change_between(0, p->sites[i].usage.of[figure])));
	return rows_from_shares(&shares);
}

static struct rows rank(struct report *report, const struct request *request, int sign)
{
	if (request->by)
		return rows_by_figure(report, request->by, sign);
	return rows_by_best_evidence(report, request, sign);
}

/* Drops the rows that are too small to matter, and returns their sum. */
static uint64_t drop_noise(struct rows *rows, const struct profile *p)
{
	uint64_t sum = rows_sum(rows), dropped = 0, minor;
	size_t kept = 0;

	if (!rows->count)
		return 0;
	minor = MIN(NOISE, rows->all->amount / MINOR_ROW);
	for (size_t i = 0; i < rows->count; i++) {
		const struct row row = rows->all[i];
		bool is_exact = row.figure == FIG_MALLOC &&
				p->process.malloc_mode != MALLOC_SAMPLED;

		if (row.amount >= minor &&
		    (sum >= NOISE || (is_exact && row.amount >= EXACT_NOISE))) {
			rows->all[i] = rows->all[kept];
			rows->all[kept++] = row;
		} else {
			dropped += row.amount;
		}
	}
	rows_cut(rows, kept);
	return dropped;
}

static bool row_has_region(const struct row *row, const struct region *r, bool other_allocator)
{
	for (size_t i = 0; i < MIN(row->nr_sites, LOCATED_SITES); i++)
		if (row->sites[i]->id == region_owner(r))
			return row->sites[i]->nr_frames ||
			       heap_of_region(r, other_allocator) == row->heap;
	return false;
}

/* Where in a heap the pages lie tells nobody anything. */
static void locate_inner_growth(struct row *row, const struct diff *d, bool other_allocator)
{
	if (row->figure != FIG_RESIDENT || row->heap)
		return;
	for (size_t i = 0; i < d->nr_inner; i++) {
		const struct inner_growth *g = &d->inner[i];

		if (!row_has_region(row, g->region, other_allocator))
			continue;
		row->inner = array_make_room(row->inner, row->nr_inner,
					     sizeof(const struct inner_growth *));
		row->inner[row->nr_inner++] = g;
	}
}

void answer_build(struct report *report, const struct request *request)
{
	bool other_allocator;

	report->answer = rank(report, request, 1);
	if (!report->diff)
		return;
	report->shrunk = rank(report, request, -1);
	if (!request->every_row) {
		report->unblamed = drop_noise(&report->answer, report->profile);
		drop_noise(&report->shrunk, report->profile);
	}
	other_allocator = has_other_allocator(report->profile);
	for (size_t i = 0; i < MIN(report->answer.count, LOCATED_ROWS); i++)
		locate_inner_growth(&report->answer.all[i], report->diff, other_allocator);
}
