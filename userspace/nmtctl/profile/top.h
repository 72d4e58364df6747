/* SPDX-License-Identifier: GPL-2.0-only */
/* One round of `top`. Growth is counted from its first round. */
#ifndef NMTCTL_TOP_H
#define NMTCTL_TOP_H

#include <stddef.h>

#include "profile/figure.h"

/* The members that are marked as late are filled in only for the rows that are shown. */
struct top_service {
	char *cgroup;
	uint64_t charged;
	int64_t growth;
	char *name; /* late: of its unit or container, or NULL */
	uint64_t limit, reclaimable; /* late */
};

struct top_process {
	uint64_t pid;
	uint64_t anonymous;
	int64_t growth;
	char *title, *cgroup, *service; /* late; each may be NULL */
	bool tracked; /* late */
	char *answer; /* late: its first row, or NULL */
};

struct top_round {
	uint64_t taken_at, seconds;
	struct top_service *services; /* the largest growth first, and then the largest */
	struct top_process *processes; /* the same */
	size_t nr_services, nr_processes;
	size_t shown_services, shown_processes;
	char *next; /* the command to run next, or NULL */
};

#endif
