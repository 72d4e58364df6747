/* SPDX-License-Identifier: GPL-2.0-only */
/* What nmtctl concludes for a history: from profiles when it records, and from samples when it reads. */
#ifndef NMTCTL_ANALYSIS_HISTORY_H
#define NMTCTL_ANALYSIS_HISTORY_H

#include "profile/history.h"

/* samples.c: each adds a sample with its bands, from a report that is no diff. */
struct sample *history_sample_process(struct history *h, const struct report *report);
struct sample *history_sample_cgroup(struct history *h, const struct cgroup_report *report);

/* The pages of a process, in memory or in swap. */
uint64_t process_in_use(const struct profile *p);

/* incidents.c: up to @max rows of a report's answer, in the history's own terms. */
struct answer answer_of_process(struct history *h, const struct rows *rows, size_t max);
struct answer answer_of_cgroup(struct history *h, const struct cgroup_report *report, size_t max);

/* Each adds an incident, and leaves its time, its key and is_main to the caller. */
struct incident *history_tell_start(struct history *h, const struct profile *p, bool was_running);
/* @around is the cgroup as it was last seen, which explains a kill whose victim was not the cause. */
struct incident *history_tell_end(struct history *h, const struct report *last_state,
				  const struct cgroup_profile *around);
/* An OOM kill that only the cgroup's counter shows. */
struct incident *history_tell_counted_kill(struct history *h, const struct cgroup_profile *around);
/* A rise of @bytes. One of the two diffs is NULL. */
struct incident *history_tell_rise(struct history *h, const struct report *diff,
				   const struct cgroup_report *cgroup_diff, uint64_t bytes);
/* A spike of @bytes that has come and gone. */
struct incident *history_tell_peak(struct history *h, const struct profile *p, uint64_t bytes);

/* trend.c: needs every sample and the incidents. */
void history_find_trend(struct history *h, uint64_t scale);

/* span.c: adds what a reader must know about the samples: their gaps, and how near the limit is. */
void history_find_trouble(struct history *h, uint64_t scale);
/* Leaves at most @max samples, among them the highest and the lowest of each stretch of time. */
void history_reduce(struct history *h, size_t max);
/* The two moments between which growth is judged. There must be samples. */
void history_choose_ends(const struct history *h, uint64_t *from, uint64_t *to);
/* Marks the telling frames of its stacks. */
void history_mark_frames(struct history *h);
/* Takes the answer and the advice of h->diff or h->cgroup_diff. */
void history_take_answer(struct history *h, size_t max_rows);

#endif
