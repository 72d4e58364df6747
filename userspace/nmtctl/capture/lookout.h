/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the recorder looks at each second, which must cost next to nothing: which processes have come
 * and gone, and how much memory is in use.
 */
#ifndef NMTCTL_LOOKOUT_H
#define NMTCTL_LOOKOUT_H

#include "capture/capture.h"

/* A tracked process. The members after @is_ours are the caller's, and begin as zeros. */
struct sighting {
	struct nmt_process process;
	bool is_ours;

	bool start_is_handled, end_is_handled;
	uint64_t resident, peak; /* at the look before */
};

/* Start with zeros, and set what is looked at. */
struct lookout {
	struct nmt *nmt; /* NULL without the module */
	const char *cgroup; /* the processes of this cgroup, as the module knows it, */
	uint64_t id; /* or else this process */

	struct sighting *all; /* in the order of their ids */
	size_t count;
};

/* With @anew, it asks again which cgroup each process is in. */
void lookout_update(struct lookout *lookout, bool anew);

/* A cgroup's memory, without what can be reclaimed. Start with zeros. */
struct gauge {
	uint64_t total, limit;
	uint64_t used; /* with its swap */
	uint64_t room; /* UNKNOWN if there is no limit */
};

/* Unless @anew is set, it keeps the limit, and reads the parts only if they can have changed. */
void gauge_read(struct gauge *gauge, const char *cgroup, bool anew);

#endif
