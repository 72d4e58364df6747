/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The store: one SQLite database, with the samples, snapshots and incidents of any number of subjects.
 * A sample is small, and a snapshot is the whole profile behind it. Each stack and each band is stored
 * once, and the rest refer to it.
 *
 * Unless it says otherwise, a function that returns int gives 0, or -1 after a message.
 */
#ifndef NMTCTL_STORE_H
#define NMTCTL_STORE_H

#include "profile/history.h"
#include "store/blob.h"

#define STORE_DEFAULT_KEEP (256ULL << 20)
#define STORE_MIN_KEEP (256ULL << 10)

struct store;

/* The store's copy of a snapshot. The caller chooses its format, and leaves the frames out. */
struct stored_snapshot {
	struct blob text;
	const struct profile **profiles; /* those that it has, in its order; they have the frames */
	size_t nr_profiles;
};

/* A subject, and a span of its time with both ends. */
struct selection {
	int64_t subject;
	uint64_t since, until;
	uint64_t pid; /* UNKNOWN for every process */
};

/* open.c: makes the store if there is none. NULL after a message. */
struct store *store_open_to_write(const char *path, uint64_t keep);
/* It changes nothing, and needs no lock. NULL after a message. */
struct store *store_open_to_read(const char *path);
/* Fails if the file that is being written is no longer at its path. */
int store_check_place(struct store *store);
void store_close(struct store *store);

/*
 * write.c: adds @h, which has at most one sample and one incident, and then thins the store. It is all
 * on the disk afterwards, or else none of it is. @snapshot belongs to the incident if there is one,
 * and may be NULL. A failure has a message only if the last call did not fail in the same way.
 */
int store_append(struct store *store, const struct history *h,
		 const struct stored_snapshot *snapshot);
bool store_has_incident(struct store *store, const char *key);
/* The time of the subject's latest sample, or UNKNOWN. */
uint64_t store_latest(struct store *store, const struct subject *subject);

/*
 * read.c: a damaged store gives these what can still be read, and store_is_damaged() then says so.
 * The strings go to @h.
 */
bool store_is_damaged(const struct store *store);

struct stored_subject {
	int64_t id;
	struct subject subject;
	uint64_t first, last; /* the times of its samples */
};

/* The one that was recorded last comes first. The caller frees the array. */
struct stored_subject *store_read_subjects(struct store *store, struct history *h, size_t *count);

/* The samples have no bands yet. */
void store_read_samples(struct store *store, const struct selection *span, struct history *h);
/* Gives the samples their categories, and the @max_sites that were largest or changed most. */
void store_read_bands(struct store *store, struct history *h, size_t max_sites);
/* Of more than @max incidents, the kills and then the latest are read. */
void store_read_incidents(struct store *store, const struct selection *span, struct history *h,
			  size_t max);

struct snapshot_entry {
	int64_t id;
	uint64_t time, used;
	bool is_last_state;
};

/* The snapshots of the span, the oldest first. The caller frees the array. */
struct snapshot_entry *store_list_snapshots(struct store *store, const struct selection *span,
					    size_t *count);
/* What was written to the snapshot's blob, to be freed; or NULL. */
char *store_read_snapshot(struct store *store, int64_t id, size_t *size);
/* Gives the sites of the snapshot's profiles their frames. Returns false if some are missing. */
bool store_read_frames(struct store *store, int64_t id, struct profile *const *profiles,
		       size_t count);

#endif
