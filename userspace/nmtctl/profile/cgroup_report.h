/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What analysis/ concludes from a cgroup's profile, or from the changes between two. It borrows from
 * its profiles. Without an earlier profile, whatever is held counts as growth.
 */
#ifndef NMTCTL_CGROUP_REPORT_H
#define NMTCTL_CGROUP_REPORT_H

#include "profile/cgroup.h"
#include "profile/report.h"

struct member_change {
	const struct member *member;
	const struct member *old; /* the same process in the earlier profile, or NULL */
	bool is_new; /* it began after the earlier profile, and counts from its start */
	int64_t growth; /* of its anonymous memory, without what it shares with its parent */
	int64_t more_descriptors;

	/* These are NULL if it is not tracked. */
	struct report *anonymous; /* on its private anonymous memory alone */
	struct report *whole; /* its own snapshot or diff, if that was asked for */
	struct profile *views[3]; /* what those reports borrow, besides the members' profiles */
};

struct holder_change {
	const struct holder *holder;
	int64_t bytes, count;
	bool is_filling; /* it has kept its size, and gained pages within it */
};

/* One line of the answer: a stack in some processes, a holder, or the rest of a part of the charge. */
struct cgroup_row {
	uint64_t bytes;
	enum charge part;
	bool is_harmless; /* it can be reclaimed, or cannot go on growing */
	bool is_estimate;
	const char *kind; /* "process", a holder's kind, or the name of the part */
	char *text; /* for a stack, who has it */

	const struct holder *holder;
	const struct row *row; /* that of the member with the most */
	const struct member_change **members; /* the one with the most first */
	size_t nr_members;
};

struct cgroup_finding {
	const char *code; /* stable */
	char *text;
	bool comes_first;
};

struct cgroup_report {
	const struct cgroup_profile *before; /* NULL for one profile */
	const struct cgroup_profile *profile;
	int64_t delta[NR_CHARGES]; /* each may be UNKNOWN_CHANGE */

	struct member_change *members; /* the largest growth first, and the killed last */
	struct holder_change *holders; /* the same */
	struct cgroup_row *answer;
	struct cgroup_finding *findings;
	size_t nr_members, nr_holders, nr_rows, nr_findings;
	size_t nr_ended; /* members of the earlier profile that have gone, */
	uint64_t ended_bytes; /* and the anonymous memory that they had */
};

/* Whether the stacks of a member's whole report add up with those of the others. */
static inline bool member_is_in_sum(const struct cgroup_report *report,
				    const struct member_change *m)
{
	return !m->member->killed && !m->whole->diff == !report->before;
}

/* How nmt knows: a process's evidence, "holder" or "charged". */
const char *cgroup_row_evidence(const struct cgroup_row *row);

/* The row on one line of any length. The caller frees it. */
char *cgroup_row_text(const struct cgroup_row *row);

/* Takes over @text. */
void cgroup_add_finding(struct cgroup_report *report, const char *code, bool comes_first,
			char *text);

#endif
