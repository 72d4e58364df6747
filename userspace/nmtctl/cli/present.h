/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From profiles to output: checking that a request can be met, having analysis/ make the report,
 * and handing it to format/. An int is 0, or -1 after a message.
 */
#ifndef NMTCTL_PRESENT_H
#define NMTCTL_PRESENT_H

#include "format/cgroup.h"

/* A snapshot of a process, or else of a cgroup. */
struct saved {
	struct profile *process;
	struct cgroup_profile *cgroup;
};

/* Opens a saved snapshot ("-" is standard input), ready for a report. */
int saved_open(struct saved *saved, const char *path);
void saved_close(struct saved *saved);
/* Steps through the profiles of its processes, and ends with NULL. Start *@next at 0. */
struct profile *saved_next_profile(const struct saved *saved, size_t *next);

/* The same where only one kind will do. NULL after a message. */
struct profile *open_saved(const char *path);
struct cgroup_profile *open_saved_cgroup(const char *path);

/* Fails if @p cannot be ranked by that figure. */
int check_figure(const struct profile *p, enum figure by);
/* Refuses to write a format to a terminal that is no use there. */
int check_stream(FILE *out, const struct style *style);

/* A report on @p or, unless @before is NULL, on what has changed since @before. */
int present_report(FILE *out, const struct profile *before, const struct profile *p,
		   const struct style *style);

/* A report on each profile, for `snapshot --all`. */
int present_reports(FILE *out, struct profile *const *list, size_t count,
		    const struct style *style);

int present_layout(FILE *out, const struct profile *p, unsigned int views,
		   const struct style *style);

/* One interval of `watch`, which is added to @recent. */
void present_interval(FILE *out, const struct profile *first, const struct profile *now,
		      struct recent_totals *recent, const struct style *style);

/* present_report() and present_interval() for a cgroup. */
int present_cgroup(FILE *out, const struct cgroup_profile *before, const struct cgroup_profile *c,
		   const struct style *style);
void present_cgroup_interval(FILE *out, const struct cgroup_profile *first,
			     const struct cgroup_profile *now, const struct style *style);

#endif
