/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A storm is a set of activities. Each repeats one step, in a process of its own. A *lull* is a time
 * without reloads, in which each activity that has a goal must reach it.
 */
#ifndef SELFTESTS_STORM_H
#define SELFTESTS_STORM_H

#include "target.h"

#define HOOKED_FUNCTIONS                                                   \
	"unmap_vmas copy_vma vm_stat_account do_madvise* uprobe_dup_mmap " \
	"uprobe_copy_process setup_new_exec exit_mm* *_add_new_anon_rmap"
/* Before Linux 5.16 ftrace does not know these. */
#define HOOKED_PERF_FUNCTIONS "perf_event_mmap perf_event_exit_task"

struct activity {
	const char *name;
	void (*step)(__u64 *seed);
	unsigned int rest_ms; /* after each step */
	bool is_workload; /* it is tracked, and followed */
	bool spans_reloads; /* it starts new steps while the module comes and goes */
	bool is_client; /* a step has the device open, and none runs during a reload */
	const char *goal; /* what a step has seen when it calls storm_score() */
	bool needs_lull; /* it rests outside them */
	bool spoils_lull; /* it rests in them */
};

/* workloads.c */
extern const struct activity mapping, spawning, faulting;
/* clients.c */
extern const struct activity attaching, pouncing, snapshotting, listening, browsing, checking,
	fuzzing, killing_nmtctl;
/* upsets.c */
extern const struct activity tracing, profiling, hotplugging, swapping, compacting, overcommitting;

#define STORM_START(...) storm_start((const struct activity *const[]){ __VA_ARGS__, NULL })
void storm_start(const struct activity *const *activities);
/* Returns when @ms have passed and each activity has taken @steps more. */
void storm_blow(unsigned int ms, unsigned int steps);
void storm_reload(void);
/* Gives up unless each goal is reached anew within @ms. */
void storm_lull(unsigned int ms);
/* Gives up if an activity has failed. Returns "" if each workload's map is exact. */
const char *storm_stop(void);
void storm_print_steps(void);

/* For steps. */
pid_t storm_any_workload(__u64 *seed);
/* A long step should end early. */
bool storm_is_waiting(void);
void storm_score(void);
/* Runs @part with the device open, unless the module is being reloaded. Returns whether it has. */
bool storm_as_client(void (*part)(__u64 *seed), __u64 *seed);
/*
 * Runs nmtctl, and kills it if @ms pass or the storm needs the module. With an @ms of 0 it is never
 * killed. Returns what it has printed, to be freed, or NULL if it was killed or has failed.
 */
char *storm_nmtctl(__u64 ms, bool may_fail, const char *const *argv);
#define NMTCTL(ms, may_fail, ...) \
	storm_nmtctl(ms, may_fail, (const char *const[]){ "nmtctl", __VA_ARGS__, NULL })
void insist_fine(const char *fault);

#endif
