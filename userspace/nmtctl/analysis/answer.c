// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/answer.h"
#include "analysis/rows.h"

/* The sites that grew or, with a @sign of -1, shrank. */
static struct rows rank_changes(const struct diff *d, int sign)
{
	struct shares shares = {};

	for (const struct site_change *c = d->sites; c < d->sites + d->nr_sites; c++)
		if (sign * site_growth(c) > 0)
			shares_add(&shares, (struct share){
				.site = &c->site,
				.figure = c->figure,
				.amount = sign * site_growth(c),
				.grew_inside = c->figure == FIG_RESIDENT && sign > 0 && d->nr_inner,
			});
	return rows_from_shares(&shares);
}

void answer_build(struct report *report, const struct request *request)
{
	const struct profile *p = report->profile;
	enum figure figure = request->by ?: FIG_COMMITTED;
	struct shares shares = {};

	if (report->diff) {
		report->answer = rank_changes(report->diff, 1);
		report->shrunk = rank_changes(report->diff, -1);
		return;
	}
	for (const struct site *site = p->sites; site < p->sites + p->nr_sites; site++)
		shares_add(&shares, (struct share){ .site = site, .figure = figure, .amount = site->usage.of[figure] });
	report->answer = rows_from_shares(&shares);
}
