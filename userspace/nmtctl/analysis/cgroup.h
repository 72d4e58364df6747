/* SPDX-License-Identifier: GPL-2.0-only */
/* What nmtctl concludes about a cgroup. */
#ifndef NMTCTL_ANALYSIS_CGROUP_H
#define NMTCTL_ANALYSIS_CGROUP_H

#include "analysis/analysis.h"
#include "profile/cgroup_report.h"

/*
 * A report on @c or, unless @before is NULL, on what has changed since @before. The members' profiles
 * must have been analyzed. With @whole each member gets its own snapshot or diff too.
 */
struct cgroup_report *cgroup_report_new(const struct cgroup_profile *before,
					const struct cgroup_profile *c,
					const struct request *request, bool whole);
void cgroup_report_free(struct cgroup_report *report);

/* The rest is between the files that make the report. */

/* cgroup_members.c */
void cgroup_compare_members(struct cgroup_report *report, const struct request *request,
			    bool whole);
void member_change_free(struct member_change *change);

/* cgroup_pages.c: what a cgroup is charged for each row of a member's diff. The caller frees it. */
uint64_t *charged_bytes_of_rows(const struct report *report);

/* cgroup_stacks.c and cgroup_holders.c: each adds its rows to the answer, in no order. */
void cgroup_blame_stacks(struct cgroup_report *report);
void cgroup_blame_holders(struct cgroup_report *report, uint64_t scale);

/* findings_cgroup.c */
void cgroup_add_findings(struct cgroup_report *report, uint64_t scale);

/* findings_members.c */
void find_in_members(struct cgroup_report *report, uint64_t scale);

/* A member as "TITLE (pid N)", with a long title cut short. The caller frees it. */
char *member_label(const struct member *member);

/* How much a part of the charge has gained, which may be less than nothing. */
static inline int64_t part_growth(const struct cgroup_report *report, enum charge part)
{
	return change_or_zero(report->delta[part]);
}

#endif
