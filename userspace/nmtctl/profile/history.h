/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A history: what a recorder saw of one subject over a span of time, and what analysis/ concludes
 * from it, as plain data.
 *
 * The subject is a cgroup, or a process with those that took its place. A sample is its figures at
 * one moment. A band is one layer of a stacked timeline: a category, or a row of the answer that was
 * among the largest. An incident is something that happened to a process.
 *
 * What is not known is UNKNOWN or NULL. Times are milliseconds since the epoch. Strings are raw bytes
 * that belong to the history; the formats make them safe.
 */
#ifndef NMTCTL_HISTORY_H
#define NMTCTL_HISTORY_H

#include "profile/cgroup_report.h"

#define MS_PER_S 1000

struct subject {
	const char *key; /* it is the same in each run of a recorder */
	bool is_cgroup;
	const char *name; /* of the unit, the container or the program; or else the cgroup's path */
	const char *cgroup; /* its path, or that of the process's cgroup */
};

/* Each kind of band splits a sample in its own way. */
enum band_kind {
	/* A process's categories add up to @used, and a cgroup's parts to its charge and its swap. */
	BAND_CATEGORY,
	/* Stacks, heaps and holders. Only the largest are known, and estimates can exceed @used. */
	BAND_SITE,
	NR_BAND_KINDS
};

struct band {
	const char *name; /* for a site, its short stack on one line */
	const char *evidence; /* for a site: as in the answer */
	uint32_t site; /* the id of its heaviest stack in history.stacks, or NO_ID */
};

struct bands {
	struct band *all; /* the largest first */
	size_t count;
};

struct sample {
	uint64_t id; /* in its store */
	uint64_t time;
	uint64_t pid; /* UNKNOWN for a cgroup */
	/*
	 * What the timeline and the trend go by. It is a process's resident and swapped bytes, or a
	 * cgroup's charge and swap without what can be reclaimed.
	 */
	uint64_t used;
	uint64_t limit; /* of the cgroup */
	uint64_t room; /* how far the cgroup is below it, without what can be reclaimed */
	uint64_t committed, resident, swapped, malloc; /* summed over the tracked processes */
	struct charges charged;
	uint64_t processes;
	uint64_t missed; /* the starts and exits since the last sample that were too many to record */
	bool is_urgent; /* it was taken for an incident or near the limit; only when it is written */
	bool follows_gap; /* no recorder ran for a while before it */
	uint64_t *bytes[NR_BAND_KINDS]; /* for each of history.bands[kind]; 0 where it has none */
};

/* A row of an answer, which needs no profile. */
struct answer_row {
	uint64_t bytes;
	const char *evidence, *text;
	uint32_t site; /* as in a band */
};

struct answer {
	struct answer_row *rows; /* ranked */
	size_t count;
};

enum incident_kind {
	INCIDENT_START,
	INCIDENT_EXIT,
	INCIDENT_OOM_KILL,
	INCIDENT_SPIKE,
	NR_INCIDENT_KINDS
};

struct incident {
	uint64_t time;
	enum incident_kind kind;
	const char *key; /* so that it is written only once; or NULL */
	uint64_t pid;
	bool is_main; /* the process is no worker that another has forked */
	const char *comm;
	uint64_t bytes; /* what it had in use at its end, or the height of the spike */
	uint64_t exit_code, exit_signal;
	const char *text; /* what happened, such as "app (pid 7) was oom-killed with 96M in use" */
	const char *finding; /* what must be read before the answer, or NULL */
	struct answer answer; /* what it held at its end, or what grew in the spike */
};

enum trend_kind {
	TREND_UNKNOWN, /* there are too few samples */
	TREND_FLAT,
	TREND_STEADY,
	TREND_SAWTOOTH,
	TREND_LEVELLED_OFF,
	TREND_SHRINKING,
	TREND_IRREGULAR,
	NR_TREND_KINDS
};

struct trend {
	enum trend_kind kind;
	uint64_t since; /* when the growth began or, if it has levelled off, ended */
	uint64_t bytes_per_hour; /* of steady growth */
	uint64_t limit_at; /* when steady growth will reach the limit */
	const char *text; /* all of that in a sentence or two */
};

struct history_finding {
	const char *code; /* stable */
	const char *text;
};

struct history {
	struct subject subject;
	struct sample *samples; /* the oldest first; there may be none */
	struct incident *incidents; /* the same */
	size_t nr_samples, nr_incidents;
	uint64_t omitted_samples,
		omitted_incidents; /* those of the span beyond what was asked for */
	struct bands bands[NR_BAND_KINDS];

	struct trend trend;
	struct answer answer; /* what grew between the snapshots of these two times */
	uint64_t answer_from, answer_to;
	struct history_finding *findings;
	size_t nr_findings;

	/* The whole diff behind @answer. At most one is set, and the history only borrows it. */
	const struct report *diff;
	const struct cgroup_report *cgroup_diff; /* for HTML, with its members' whole reports */

	/* Only its sites count, and only their frames. A site's id is its index. It has the strings. */
	struct profile *stacks;
};

/* The names that JSON uses, ending in NULL. */
extern const char *const incident_kind_names[], *const trend_kind_names[];

struct history *history_new(void);
void history_free(struct history *h);
const char *history_intern(struct history *h, const char *s);

/* Each appends an unknown record. The pointer lasts until the next one of its kind is added. */
struct sample *history_add_sample(struct history *h);
struct incident *history_add_incident(struct history *h);
void history_add_finding(struct history *h, const char *code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The id in h->stacks of a copy of the site's frames, or NO_ID if it has none. @site may be NULL. */
uint32_t history_add_stack(struct history *h, const struct site *site);

/* Whether the kernel or a daemon killed the process, as they do for memory. */
bool incident_is_kill(const struct incident *incident);

#endif
