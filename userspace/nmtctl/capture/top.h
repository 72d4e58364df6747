/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling every service and process from the kernel's cheap counters, with no module. */
#ifndef NMTCTL_CAPTURE_TOP_H
#define NMTCTL_CAPTURE_TOP_H

#include "profile/top.h"
#include "util/strmap.h"

struct top_start;

/* What the rounds so far have seen. Start with zeros and @cgroup. */
struct top_sampler {
	const char *cgroup; /* the path to keep within, or NULL for the machine */

	uint64_t began; /* by the monotonic clock; 0 before the first round */
	struct strmap services; /* gives what each had when it was first seen */
	struct top_start *processes; /* the same, by rising pid */
	size_t nr_processes;
};

/* Ranks the services and the processes, and describes the first @services and @processes of them. */
struct top_round top_sample(struct top_sampler *sampler, size_t services, size_t processes);
void top_round_free(struct top_round *round);
void top_sampler_free(struct top_sampler *sampler);

#endif
