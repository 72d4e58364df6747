// SPDX-License-Identifier: GPL-2.0-only
/* What a history says about its span as a whole, besides the trend. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/derive.h"
#include "analysis/findings.h"
#include "analysis/history.h"
#include "util/alloc.h"
#include "util/moment.h"

void history_find_trouble(struct history *h, uint64_t scale)
{
	const struct sample *last = h->nr_samples ? h->samples + h->nr_samples - 1 : NULL;
	const struct sample *longest = NULL;
	uint64_t missed = 0, gaps = 0;

	for (size_t i = 0; i < h->nr_samples; i++) {
		const struct sample *s = &h->samples[i];

		missed += known_or_zero(s->missed);
		if (!i || !s->follows_gap)
			continue;
		gaps++;
		if (!longest || s->time - s[-1].time > longest->time - longest[-1].time)
			longest = s;
	}
	if (last && last->room != UNKNOWN && last->room <= last->limit / 5)
		history_add_finding(
			h, "cgroup-limit",
			"At the last sample the cgroup was %s below its limit of %s, without its cache.",
			size_text(last->room, scale).s, size_text(last->limit, scale).s);
	if (longest)
		history_add_finding(h, "gaps", "The samples have %s gap%s. %s lasted %s, until %s.",
				    count_text(gaps).s, plural(gaps),
				    gaps == 1 ? "It" : "The longest",
				    duration_text((longest->time - longest[-1].time) / MS_PER_S).s,
				    moment_text(longest->time / MS_PER_S, MOMENT_WITH_ZONE).s);
	if (missed)
		history_add_finding(
			h, "too-many-incidents",
			"Processes came and went so fast that %s starts and exits were not recorded. Kills always are.",
			count_text(missed).s);
}

static void sample_free(struct sample *s)
{
	for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++)
		free(s->bytes[kind]);
}

void history_reduce(struct history *h, size_t max)
{
	struct sample *all = h->samples;
	size_t count = h->nr_samples, kept = 1;
	bool has_gap = false;
	uint64_t start, width;

	if (count <= max)
		return;
	start = all->time;
	width = (all[count - 1].time - start) / (max / 2 - 1) + 1;
	for (size_t first = 1, end = 1; first < count - 1; first = end) {
		size_t low = first, high = first;

		for (; end < count - 1 &&
		       (all[end].time - start) / width == (all[first].time - start) / width;
		     end++) {
			low = all[end].used < all[low].used ? end : low;
			high = known_or_zero(all[end].used) > known_or_zero(all[high].used) ? end :
											      high;
		}
		for (size_t i = first; i < end; i++) {
			has_gap |= all[i].follows_gap;
			if (i != low && i != high) {
				sample_free(&all[i]);
				continue;
			}
			all[kept] = all[i];
			all[kept++].follows_gap = has_gap;
			has_gap = false;
		}
	}
	all[kept++] = all[count - 1];
	h->omitted_samples += count - kept;
	h->nr_samples = kept;
}

/*
 * The first and the last sample, unless an end of a process has taken away most of what grew. Then
 * they are the highest sample before such an end, and the lowest before that.
 */
void history_choose_ends(const struct history *h, uint64_t *from, uint64_t *to)
{
	const struct sample *first = h->samples, *last = first + h->nr_samples - 1;
	const struct sample *lowest = first, *low = first, *high = first;
	uint64_t ended = 0;

	for (const struct incident *in = h->incidents; in < h->incidents + h->nr_incidents; in++)
		if (incident_is_kill(in) || (in->kind == INCIDENT_EXIT && in->is_main))
			ended = in->time;
	for (const struct sample *s = first; s <= last && s->time <= ended; s++) {
		if (known_or_zero(s->used) < known_or_zero(lowest->used))
			lowest = s;
		if (excess(s->used, lowest->used) > excess(high->used, low->used)) {
			low = lowest;
			high = s;
		}
	}
	if (excess(last->used, first->used) >= excess(high->used, low->used) / 2) {
		low = first;
		high = last;
	}
	*from = low->time;
	*to = high->time;
}

void history_mark_frames(struct history *h)
{
	/* A store keeps only the frames. The text of a row says whether its stack was cut. */
	for (size_t i = 0; i < h->stacks->nr_sites; i++)
		h->stacks->sites[i].complete = true;
	mark_telling_frames(h->stacks);
}

static bool is_advice(const char *code)
{
	static const enum finding_code codes[] = {
		FINDING_GREW_IN_CHILD, FINDING_GREW_IN_CGROUP, FINDING_HUGE_PAGES,
		FINDING_FRAGMENTATION, FINDING_DUMP_HEAP,      FINDING_NATIVE_ONLY,
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (!strcmp(code, finding_kinds[codes[i]].code))
			return true;
	return false;
}

/* The usual advice on malloc names a pid, which may be long gone. */
static void take_finding(struct history *h, const char *code, const char *text)
{
	if (is_advice(code))
		history_add_finding(h, code, "%s", text);
	else if (!strcmp(code, finding_kinds[FINDING_TRACK_MALLOC].code))
		history_add_finding(
			h, code,
			"To see who holds the heap's blocks, run `nmtctl record` with --malloc.");
}

void history_take_answer(struct history *h, size_t max_rows)
{
	const struct cgroup_report *c = h->cgroup_diff;

	if (c) {
		h->answer = answer_of_cgroup(h, c, max_rows);
		for (size_t i = 0; i < c->nr_findings; i++)
			take_finding(h, c->findings[i].code, c->findings[i].text);
		for (enum cgroup_gap gap = 0; gap < NR_CGROUP_GAPS; gap++)
			if (c->profile->gaps[gap] && gap != GAP_VANISHED)
				history_add_finding(h, cgroup_gaps[gap].code,
						    "Detail is missing: %s.",
						    cgroup_gaps[gap].text);
		return;
	}
	h->answer = answer_of_process(h, &h->diff->answer, max_rows);
	for (size_t i = 0; i < h->diff->nr_findings; i++) {
		char *text = finding_text(&h->diff->findings[i]);

		take_finding(h, finding_kinds[h->diff->findings[i].code].code, text);
		free(text);
	}
	for (size_t i = 0; i < h->diff->profile->health.nr_degraded; i++) {
		const struct degraded *reason = &h->diff->profile->health.degraded[i];

		if (degraded_is_fault(reason->code))
			history_add_finding(h, degraded_reasons[reason->code].code,
					    "Detail is missing: %s.", reason->text);
	}
}
