/* SPDX-License-Identifier: GPL-2.0-only */
/* A cgroup's reports and the rounds of `top`, under the rules of format.h. */
#ifndef NMTCTL_FORMAT_CGROUP_H
#define NMTCTL_FORMAT_CGROUP_H

#include "format/format.h"
#include "profile/cgroup_report.h"
#include "profile/top.h"

/* Every format but text and lean JSON needs the members' whole reports. */
int format_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style);
/* One interval of `watch`, as format_watch() writes it for a process. */
void format_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style);
void format_cgroup_baseline(FILE *out, const struct cgroup_profile *c, const char *path,
			    const struct style *style);
/* As text, for `list` and `attach`. */
void format_standing(FILE *out, const struct standing *standing);

/* A line of JSON, a frame that replaces the last one on a terminal, or else a block of text. */
void format_top(FILE *out, const struct top_round *round, const struct style *style);

/*
 * Reads a saved snapshot of either kind ("-" is standard input), deriving nothing. It sets one of *@p
 * and *@c, and clears the other.
 */
int saved_load(const char *path, struct profile **p, struct cgroup_profile **c);
/* The same from a stream; @name is for messages. */
int saved_read(FILE *in, const char *name, struct profile **p, struct cgroup_profile **c);

/* The rest is between the files of format/. */
void text_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style);
void text_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style);
void json_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style);
void json_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style);
void html_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style);
void prometheus_cgroup(FILE *out, const struct cgroup_report *report);

#endif
