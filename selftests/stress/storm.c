// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "machine.h"
#include "storm.h"

static struct storm {
	atomic_bool stopping, reloading, in_lull;
	atomic_uint clients; /* in a step */
	atomic_uint turns; /* steps under way of activities that have goals */
	__u64 lull_began;
	unsigned int count;
	struct runner {
		const struct activity *activity;
		pid_t pid;
		atomic_uint steps, scores;
		atomic_bool stopped;
		atomic_bool is_awaited; /* by a lull */
	} runners[32];
} * storm;

static struct runner *this_runner;

#define for_each_runner(runner)                                                              \
	for (struct runner *runner = storm->runners; runner < storm->runners + storm->count; \
	     runner++)

bool storm_is_waiting(void)
{
	return storm->stopping || storm->reloading;
}

void storm_score(void)
{
	this_runner->scores++;
	if (atomic_exchange(&this_runner->is_awaited, false))
		fprintf(stderr, "# %llu s into the lull: %s\n",
			(now_ms() - storm->lull_began) / 1000, this_runner->activity->goal);
}

void insist_fine(const char *fault)
{
	if (*fault)
		give_up("%s", fault);
}

pid_t storm_any_workload(__u64 *seed)
{
	for (;;) {
		const struct runner *runner = &storm->runners[random_below(seed, storm->count)];

		if (runner->activity->is_workload)
			return runner->pid;
	}
}

bool storm_as_client(void (*part)(__u64 *seed), __u64 *seed)
{
	bool admitted;

	storm->clients++;
	admitted = !storm->reloading;
	if (admitted) {
		MUST(device_open());
		part(seed);
		device_close();
	}
	storm->clients--;
	return admitted;
}

/* On the debug kernel, merely waking thirty processes often would keep a CPU busy. */
static __u64 nap_ms(const struct activity *activity)
{
	return activity->rest_ms > 3000 ? 1000 : 100;
}

static bool take_step(const struct activity *activity, __u64 *seed)
{
	if (activity->is_client)
		return storm_as_client(activity->step, seed);
	if (storm->reloading && !activity->spans_reloads)
		return false;
	activity->step(seed);
	return true;
}

/*
 * Steps with goals are heavy. A reload has to wait for those that are under way, so they take turns.
 * In a lull they may be three at once.
 */
static bool take_turn(const struct runner *runner, __u64 *seed)
{
	const struct activity *activity = runner->activity;
	bool has_stepped;

	if (storm->in_lull ? activity->spoils_lull : activity->needs_lull)
		return false;
	if (!activity->goal)
		return take_step(activity, seed);
	has_stepped = ++storm->turns <= (storm->in_lull ? 3 : 1) && take_step(activity, seed);
	storm->turns--;
	return has_stepped;
}

/* In a lull, those that are not awaited work for an eighth of the time, to leave the others a CPU. */
static void rest(const struct runner *runner, __u64 step_ms)
{
	const __u64 began = now_ms();

	while (!storm->stopping) {
		const __u64 rested = now_ms() - began;
		__u64 ms = runner->activity->rest_ms;

		if (runner->is_awaited && ms > 2000)
			ms = 2000;
		else if (storm->in_lull && !runner->is_awaited && ms < 7 * step_ms)
			ms = 7 * step_ms;
		if (rested >= ms)
			return;
		usleep(1000 * MIN(ms - rested, nap_ms(runner->activity)));
	}
}

static __attribute__((noreturn)) void run(struct runner *runner)
{
	const struct activity *activity = runner->activity;
	__u64 seed = env_number("NMT_SEED", 1) * 100 + (runner - storm->runners);

	this_runner = runner;
	device_close();
	prctl(PR_SET_NAME, activity->name);
	/* Removing a hook waits for the kernel's own threads, which must not queue behind these. */
	MUST(setpriority(PRIO_PROCESS, 0, 5));
	while (!storm->stopping) {
		const __u64 began = now_ms();

		if (!take_turn(runner, &seed)) {
			usleep(1000 * nap_ms(activity));
			continue;
		}
		runner->steps++;
		rest(runner, now_ms() - began);
	}
	runner->stopped = true;
	for (;;)
		pause();
}

static void track_workloads(void)
{
	for_each_runner(runner)
		if (runner->activity->is_workload)
			attach(runner->pid, NMT_ATTACH_FOLLOW | NMT_ATTACH_TOUCH);
}

void storm_start(const struct activity *const *activities)
{
	storm = shared_memory(sizeof(*storm));
	storm->reloading = true;
	for (; *activities; activities++) {
		struct runner *runner = &storm->runners[storm->count++];
		pid_t pid;

		INSIST(storm->count <= COUNT(storm->runners));
		runner->activity = *activities;
		pid = MUST(fork());
		if (!pid)
			run(runner);
		runner->pid = pid;
	}
	track_workloads();
	storm->reloading = false;
}

/* Sleeps a little, and gives up if an activity has. */
static void watch(void)
{
	int status;
	pid_t ended;

	usleep(storm->count > 10 ? 200000 : 20000);
	ended = MUST(waitpid(-1, &status, WNOHANG));
	for_each_runner(runner)
		if (runner->pid == ended)
			give_up("%s ended with status %#x", runner->activity->name, status);
}

void storm_blow(unsigned int ms, unsigned int steps)
{
	const __u64 deadline = now_ms() + ms;
	unsigned int goals[COUNT(storm->runners)];

	for_each_runner(runner)
		goals[runner - storm->runners] = runner->steps + steps;
	for_each_runner(runner)
		while (runner->steps < goals[runner - storm->runners] || now_ms() < deadline)
			watch();
}

void storm_lull(unsigned int ms)
{
	storm->lull_began = now_ms();
	for_each_runner(runner)
		runner->is_awaited = runner->activity->goal;
	storm->in_lull = true;
	for_each_runner(runner)
		while (runner->is_awaited) {
			if (now_ms() > storm->lull_began + ms)
				give_up("%s has not seen %s", runner->activity->name,
					runner->activity->goal);
			watch();
		}
	storm->in_lull = false;
}

void storm_reload(void)
{
	storm->reloading = true;
	while (storm->clients)
		watch();
	device_close();
	if (module_unload()) {
		/* The helper would hold the module until it had supplied every table. */
		MUST(device_open());
		name_helper(NULL);
		device_close();
		/* A reader of debugfs, or a process that was just killed, can still hold it. */
		INSIST(EVENTUALLY(!module_unload()));
	}
	MUST(module_load(""));
	MUST(device_open());
	track_workloads();
	storm->reloading = false;
}

static const char *workload_inexact(const struct runner *runner)
{
	static struct view view;
	const char *fault;
	int status;

	MUST(kill(runner->pid, SIGSTOP));
	MUST(waitpid(runner->pid, &status, WUNTRACED));
	fault = view_take_and_compare(&view, attach(runner->pid, 0), runner->pid);
	return *fault ? fault : view_unhealthy(&view, 0);
}

const char *storm_stop(void)
{
	const char *fault = "";

	storm->stopping = true;
	for_each_runner(runner)
		while (!runner->stopped)
			watch();
	for_each_runner(runner) {
		if (!runner->steps)
			return text("%s never took a step", runner->activity->name);
		if (runner->activity->is_workload && !*fault)
			fault = workload_inexact(runner);
	}
	return fault;
}

void storm_print_steps(void)
{
	for_each_runner(runner) {
		const char *goal = runner->activity->goal;

		fprintf(stderr, "# %-16s %u steps%s\n", runner->activity->name, runner->steps,
			goal ? text(", %u with %s", runner->scores, goal) : "");
	}
}
