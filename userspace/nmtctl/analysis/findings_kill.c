// SPDX-License-Identifier: GPL-2.0-only
/* What the cgroup was charged for when a process was killed, and whether that process was the cause. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/findings.h"
#include "util/alloc.h"
#include "util/name.h"

#define MINOR_PART 50 /* one below this fraction of the charge is not listed */

static char *list_parts(const struct finder *f)
{
	const uint64_t *of = f->p->charged.of;
	const char *joint = "";
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (enum charge part = CHARGE_ANONYMOUS; part < NR_CHARGES; part++) {
		if (known_or_zero(of[part]) <= of[CHARGE_TOTAL] / MINOR_PART)
			continue;
		fprintf(out, "%s%s of %s", part == CHARGE_SWAP ? ", and besides that " : joint,
			finder_bytes(f, of[part]).s,
			part == CHARGE_OTHER && of[CHARGE_ANONYMOUS] == UNKNOWN ?
				"other memory" :
				charge_infos[part].phrase);
		joint = ", ";
	}
	return must(fclose(out) ? NULL : text);
}

/* The OOM killer takes the largest process, however little of the charge that has. */
static void find_other_cause(const struct finder *f)
{
	const struct profile *p = f->p;
	struct charges others = p->charged;
	uint64_t total = p->charged.of[CHARGE_TOTAL], limit = p->limits.cgroup_max;
	uint64_t firm = excess(total, known_or_zero(others.of[CHARGE_PAGE_CACHE]));
	bool was_full = limit != UNKNOWN && firm >= limit - limit / 5;
	enum charge part;
	char *word;

	if (!was_full || p->total.resident == UNKNOWN || others.of[CHARGE_ANONYMOUS] == UNKNOWN ||
	    p->total.resident >= firm / 2)
		return;
	others.of[CHARGE_PAGE_CACHE] = 0;
	others.of[CHARGE_ANONYMOUS] = excess(others.of[CHARGE_ANONYMOUS], p->total.resident);
	part = charges_largest_part(&others, NULL);
	word = shell_word(p->charged_cgroup);
	finding_add(
		f, FINDING_NOT_THE_CAUSE,
		"This process's own memory was not the cause: it had %s of the cgroup's %s, and %s was %s%s. To name that in the next run, use `nmtctl baseline --cgroup %s` and diff.",
		finder_bytes(f, p->total.resident).s, finder_bytes(f, total).s,
		finder_bytes(f, others.of[part]).s, charge_infos[part].phrase,
		part == CHARGE_ANONYMOUS ? " of other processes" : "", word);
	free(word);
}

void find_charges_at_kill(const struct finder *f)
{
	const struct profile *p = f->p;
	uint64_t limit = p->limits.cgroup_max;
	char *parts;

	if (p->process.state == STATE_LIVE || !p->charged_cgroup ||
	    !known_or_zero(p->charged.of[CHARGE_TOTAL]))
		return;
	find_other_cause(f);
	parts = list_parts(f);
	finding_add(f, FINDING_CGROUP_AT_KILL, "At the kill, the cgroup %s was charged %s%s%s: %s.",
		    p->charged_cgroup, finder_bytes(f, p->charged.of[CHARGE_TOTAL]).s,
		    limit == UNKNOWN ? "" : " of its ",
		    limit == UNKNOWN ? "" : finder_bytes(f, limit).s, parts);
	free(parts);
}
