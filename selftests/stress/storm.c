// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "machine.h"
#include "storm.h"

static struct storm {
	atomic_bool stopping, reloading;
	atomic_uint clients; /* in a step */
	unsigned int count;
	struct runner {
		const struct activity *activity;
		pid_t pid;
		atomic_uint steps;
		atomic_bool stopped;
	} runners[24];
} * storm;

#define for_each_runner(runner)                                                              \
	for (struct runner *runner = storm->runners; runner < storm->runners + storm->count; \
	     runner++)

bool storm_is_waiting(void)
{
	return storm->stopping || storm->reloading;
}

pid_t storm_any_workload(__u64 *seed)
{
	for (;;) {
		const struct runner *runner = &storm->runners[random_below(seed, storm->count)];

		if (runner->activity->is_workload)
			return runner->pid;
	}
}

static bool client_step(const struct activity *activity, __u64 *seed)
{
	bool admitted;

	storm->clients++;
	admitted = !storm->reloading;
	if (admitted) {
		MUST(device_open());
		activity->step(seed);
		device_close();
	}
	storm->clients--;
	return admitted;
}

static bool take_step(const struct activity *activity, __u64 *seed)
{
	if (activity->is_client)
		return client_step(activity, seed);
	if (storm->reloading && !activity->spans_reloads)
		return false;
	activity->step(seed);
	return true;
}

static __attribute__((noreturn)) void run(struct runner *runner)
{
	const struct activity *activity = runner->activity;
	__u64 seed = env_number("NMT_SEED", 1) * 100 + (runner - storm->runners);

	device_close();
	prctl(PR_SET_NAME, activity->name);
	/* Removing a hook waits for the kernel's own threads, which must not queue behind these. */
	MUST(setpriority(PRIO_PROCESS, 0, 5));
	while (!storm->stopping) {
		if (!take_step(activity, &seed)) {
			usleep(100000);
			continue;
		}
		runner->steps++;
		for (unsigned int ms = 0; ms < activity->rest_ms && !storm->stopping; ms += 100)
			usleep(1000 * (activity->rest_ms < 100 ? activity->rest_ms : 100));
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

	usleep(20000);
	for_each_runner(runner)
		if (waitpid(runner->pid, &status, WNOHANG))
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

void storm_reload(void)
{
	storm->reloading = true;
	while (storm->clients)
		watch();
	device_close();
	/* A reader of debugfs, or a process that was just killed, can still hold the module. */
	INSIST(EVENTUALLY(!module_unload()));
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
	for_each_runner(runner)
		fprintf(stderr, "# %-16s %u steps\n", runner->activity->name, runner->steps);
}
