// SPDX-License-Identifier: GPL-2.0-only
/* What the cgroup was charged for when a process was killed, and whether that process was the cause. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "util/alloc.h"
#include "util/name.h"

#define MINOR_PART 50 /* one below this fraction of the charge is not listed */
#define BYSTANDER 10 /* a victim below this fraction of the charge may have had no part in it */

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

/* Any one of many workers that leak alike is small too, but most of it is the leak. */
static bool is_bystander(const struct finder *f, uint64_t firm)
{
	const struct rows *answer = &f->report->answer;
	uint64_t resident = f->p->total.resident;

	return resident < firm / BYSTANDER && !(answer->count && answer->all->stack.count &&
						answer->all->amount >= MAX(resident / 2, MiB));
}

/* The OOM killer takes the largest process, however little of the charge that has. */
static void find_other_cause(const struct finder *f)
{
	const struct profile *p = f->p;
	struct charges others = p->charged;
	uint64_t total = p->charged.of[CHARGE_TOTAL], limit = p->limits.cgroup_max;
	uint64_t firm = excess(total, known_or_zero(others.of[CHARGE_PAGE_CACHE]));
	uint64_t anonymous = others.of[CHARGE_ANONYMOUS], resident = p->total.resident;
	bool was_full = limit != UNKNOWN && firm >= limit - limit / 5, is_cleared;
	const char *opening = "This process's own memory was not the cause: it had";
	struct finding *finding;
	enum charge part;
	char *word;

	if (resident == UNKNOWN || anonymous == UNKNOWN || resident >= firm / 2 ||
	    (!was_full && firm - resident < NOTABLE_HEAP))
		return;
	others.of[CHARGE_PAGE_CACHE] = 0;
	others.of[CHARGE_ANONYMOUS] = excess(anonymous, resident);
	part = charges_largest_part(&others, NULL);
	is_cleared = anonymous < firm / 2 || is_bystander(f, firm);
	if (!is_cleared)
		opening = "Other processes may have grown as this one did: it had only";
	else if (!was_full && p->process.state != STATE_OOM_KILLED)
		opening = "If it was killed for memory, its own was not the cause: it had";
	word = shell_word(p->charged_cgroup);
	finding = finding_add(
		f, is_cleared ? FINDING_NOT_THE_CAUSE : FINDING_ONE_OF_SEVERAL,
		"%s %s of the cgroup's %s, and %s was %s%s. To name that in the next run, use `nmtctl baseline --cgroup %s` and diff.",
		opening, finder_bytes(f, resident).s, finder_bytes(f, total).s,
		finder_bytes(f, others.of[part]).s, charge_infos[part].phrase,
		part == CHARGE_ANONYMOUS ? " of other processes" : "", word);
	if (!was_full)
		finding->sequel = new_string(
			"The cgroup was not near a limit, so look at the other services too, with `nmtctl top`.");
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
