/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder. An int is 0, or -1 after a message. */
#ifndef NMTCTL_RECORDER_H
#define NMTCTL_RECORDER_H

#include "capture/lookout.h"
#include "capture/successor.h"
#include "cli/recording.h"
#include "cli/service.h"

#define SPIKE_ROUNDS 10 /* a rise is a spike if it takes no more than these */

/* Lets something happen in bursts, but no more often than that in the long run. Start with zeros. */
struct ration {
	uint64_t full_at; /* by the monotonic clock */
};

struct recorder {
	const struct options *options;
	struct recording recording;
	struct service service; /* for a process, only its capture is used */
	struct lineage lineage; /* for a process */
	uint32_t execs; /* of the process, when its lineage was read */
	char *key, *name, *cgroup; /* of the subject */

	struct lookout lookout;
	struct gauge gauge;
	char *gauged; /* the cgroup that it reads, or NULL */
	uint64_t oom_kills; /* by the cgroup's own count; only without the module */

	/* The bytes in use in the latest rounds, the newest first. None is from before the last sample. */
	uint64_t levels[SPIKE_ROUNDS];
	int nearness; /* to the limit, at the last sample */
	bool is_rising; /* a spike has been recorded, and is not over */
	bool wants_sample;
	struct ration urgent_samples, incidents;
	int status; /* of the latest write */
};

/* follow.c: names the subject. It tracks nothing yet. */
int recorder_identify(struct recorder *r);
/* Begins to track it. */
int recorder_track(struct recorder *r);
/* Takes it up again after a restart, or after somebody has detached it. */
void recorder_follow(struct recorder *r, bool anew);
/* Its profile. Both members are NULL while it has no process. */
struct saved recorder_capture(struct recorder *r);
void recorder_free(struct recorder *r);

/* rounds.c: records what has happened since the last round, with a sample if one @is_due. */
void recorder_round(struct recorder *r, bool is_due);

#endif
