// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a report to a sample. Its bands are named so that one thing has one name in every sample,
 * whatever its pid and its counts are.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/history.h"
#include "util/alloc.h"

#define SAMPLE_SITES 48
#define SAMPLE_CATEGORIES 32
#define MIN_BAND (64ULL << 10)

/* Adds @bytes to the latest sample's band of that name. */
static void add_to_band(struct history *h, enum band_kind kind, struct band band,
			const struct site *site, uint64_t bytes)
{
	struct bands *bands = &h->bands[kind];
	size_t at = 0;

	band.name = history_intern(h, band.name);
	while (at < bands->count && (bands->all[at].name != band.name ||
				     !same_name(bands->all[at].evidence, band.evidence)))
		at++;
	if (at == bands->count) {
		band.site = history_add_stack(h, site);
		*APPEND(bands->all, bands->count) = band;
		for (struct sample *s = h->samples; s < h->samples + h->nr_samples; s++) {
			s->bytes[kind] =
				must(reallocarray(s->bytes[kind], at + 1, sizeof(uint64_t)));
			s->bytes[kind][at] = 0;
		}
	}
	h->samples[h->nr_samples - 1].bytes[kind][at] += bytes;
}

static void add_category(struct history *h, const char *name, uint64_t bytes)
{
	if (known_or_zero(bytes))
		add_to_band(h, BAND_CATEGORY, (struct band){ .name = name }, NULL, bytes);
}

/* Which stack extends a heap is a matter of chance, so a heap is one band. */
static void add_row(struct history *h, const struct row *row, uint64_t bytes)
{
	struct row bare = *row;
	char *name;

	bare.lead = NULL;
	bare.nr_alike = 1;
	name = row->heap ? must(strdup(heap_names[row->heap])) : row_text(&bare);
	add_to_band(h, BAND_SITE, (struct band){ name, row_evidence(row), NO_ID },
		    row->heap ? NULL : row->sites[0], bytes);
	free(name);
}

static struct sample *begin_sample(struct history *h)
{
	struct sample *s = history_add_sample(h);

	for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++)
		s->bytes[kind] = new_array(h->bands[kind].count, sizeof(uint64_t));
	return s;
}

static void add_figure(uint64_t *sum, uint64_t figure)
{
	if (figure != UNKNOWN)
		*sum = known_or_zero(*sum) + figure;
}

static void add_totals(struct sample *s, const struct profile *p)
{
	add_figure(&s->committed, p->total.committed);
	add_figure(&s->resident, p->total.resident);
	add_figure(&s->swapped, p->total.swapped);
	add_figure(&s->malloc, p->total.malloc);
}

static void set_limit(struct sample *s, uint64_t limit, uint64_t reclaimable)
{
	uint64_t total = s->charged.of[CHARGE_TOTAL];

	s->limit = limit;
	if (limit != UNKNOWN && total != UNKNOWN)
		s->room = excess(limit, excess(total, known_or_zero(reclaimable)));
}

static uint64_t usage_in_use(const struct usage *usage)
{
	return known_or_zero(usage->resident) + known_or_zero(usage->swapped);
}

uint64_t process_in_use(const struct profile *p)
{
	return p->total.resident == UNKNOWN ? UNKNOWN : usage_in_use(&p->total);
}

struct sample *history_sample_process(struct history *h, const struct report *report)
{
	const struct profile *p = report->profile;
	struct sample *s = begin_sample(h);
	size_t count = 0;

	s->pid = p->process.pid;
	s->processes = 1;
	s->used = process_in_use(p);
	s->charged = p->charged;
	add_totals(s, p);
	set_limit(s, p->limits.cgroup_max, p->charged.of[CHARGE_PAGE_CACHE]);
	for (size_t i = 0; i < p->nr_categories; i++)
		add_category(h, i < SAMPLE_CATEGORIES ? p->categories[i].name : "Other",
			     usage_in_use(&p->categories[i].usage));
	for (size_t i = 0; i < report->answer.count && count < SAMPLE_SITES; i++) {
		const struct row *row = &report->answer.all[i];
		uint64_t bytes = row->figure == FIG_COMMITTED && profile_knows_pages(p) ?
					 MIN(row->amount, row->second) :
					 row->amount;

		if (bytes >= MIN_BAND) {
			add_row(h, row, bytes);
			count++;
		}
	}
	return s;
}

static void add_cgroup_row(struct history *h, const struct cgroup_row *row)
{
	char *name, *pattern;

	if (row->row) {
		add_row(h, row->row, row->bytes);
		return;
	}
	if (row->holder) {
		pattern = name_pattern(row->holder->name ?: "");
		name = new_string("%s (%s)", pattern, row->kind);
		free(pattern);
	} else if (row->nr_members) {
		name = new_string("%s (no recorded stack)", row->members[0]->member->comm ?: "?");
	} else {
		name = new_string("%s (no known holder)", charge_infos[row->part].label);
	}
	add_to_band(h, BAND_SITE, (struct band){ name, cgroup_row_evidence(row), NO_ID }, NULL,
		    row->bytes);
	free(name);
}

struct sample *history_sample_cgroup(struct history *h, const struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile;
	const uint64_t *charged = c->charged.of;
	struct sample *s = begin_sample(h);

	s->charged = c->charged;
	s->used = 0;
	for (const struct member *m = c->members; m < c->members + c->nr_members; m++) {
		if (m->killed)
			continue;
		s->processes++;
		s->used += known_or_zero(m->anonymous);
		if (m->profile)
			add_totals(s, m->profile);
	}
	/* Without the memory controller, the processes' own memory is all that is known. */
	if (charged[CHARGE_TOTAL] == UNKNOWN)
		add_category(h, charge_infos[CHARGE_ANONYMOUS].label, s->used);
	else
		s->used = excess(charged[CHARGE_TOTAL], known_or_zero(cgroup_reclaimable(c))) +
			  known_or_zero(charged[CHARGE_SWAP]);
	set_limit(s, c->limit, cgroup_reclaimable(c));
	for (enum charge part = CHARGE_ANONYMOUS; part < NR_CHARGES; part++)
		add_category(h, charge_infos[part].label, charged[part]);
	for (size_t i = 0; i < MIN(report->nr_rows, SAMPLE_SITES); i++)
		if (report->answer[i].part != CHARGE_PAGE_CACHE)
			add_cgroup_row(h, &report->answer[i]);
	return s;
}
