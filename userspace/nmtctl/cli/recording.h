/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Between profiles and a store: analysis/ makes the samples and incidents, format/ writes and reads the
 * snapshots, and store/ keeps them. Nothing here needs the module. An int is 0, or -1 after a message.
 */
#ifndef NMTCTL_RECORDING_H
#define NMTCTL_RECORDING_H

#include "cli/present.h"
#include "store/store.h"

/* One subject, which is being written to a store. Set the members up to @textfile. */
struct recording {
	struct store *store;
	struct subject subject;
	uint64_t interval; /* in milliseconds, as the times are */
	const char *textfile; /* for node_exporter, or NULL */

	struct saved last; /* the profile of the latest sample */
	uint64_t last_time;
	uint64_t missed; /* starts and exits that were left out since then */
	unsigned int textfile_pause; /* the samples until a write that has failed is tried again */
};

/* What only the recorder knows about an incident. */
struct occasion {
	uint64_t time;
	const char *key;
	bool is_main;
};

/* Takes over @now, which has been analyzed. */
int recording_add_sample(struct recording *r, uint64_t time, struct saved now, bool is_urgent);

int recording_add_start(struct recording *r, const struct occasion *when, const struct profile *p,
			bool was_running);
/* @p is a last state. @c is its cgroup as it is now, or NULL. */
int recording_add_end(struct recording *r, const struct occasion *when, const struct profile *p,
		      const struct cgroup_profile *c);
/* These two need a latest sample. */
int recording_add_counted_kill(struct recording *r, const struct occasion *when);
int recording_add_rise(struct recording *r, const struct occasion *when, const struct saved *now,
		       uint64_t bytes);
int recording_add_peak(struct recording *r, const struct occasion *when, const struct profile *p,
		       uint64_t bytes);

/* Reads a snapshot, ready for a report. Returns false if it is damaged. */
bool recording_read(struct store *store, int64_t id, struct saved *saved);

#endif
