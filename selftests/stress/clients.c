// SPDX-License-Identifier: GPL-2.0-only
/* What users of the module do in a storm. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "churn.h"
#include "fuzzer.h"
#include "machine.h"
#include "storm.h"

static bool has_ended(__u64 id)
{
	struct nmt_process last = { .id = id };

	return ASK(PROCESS, &last) || last.state != NMT_STATE_LIVE;
}

static void reattach(__u64 *seed)
{
	const pid_t pid = storm_any_workload(seed);

	TRY(DETACH, nmt_detach, .id = id_of_pid(pid));
	MUST(attach_patiently(&(struct nmt_attach){ .pid = pid,
						    .flags = NMT_ATTACH_FOLLOW | NMT_ATTACH_TOUCH,
						    .level = random_below(seed, 3) }));
}

const struct activity attaching = { "attaching", reattach, 300, .is_client = true };

/* Attaches and detaches while a child execs and exits. What is left attached must be exact. */
static void pounce(__u64 *seed)
{
	struct target *t = target_start();
	struct nmt_attach request = { .pid = t->pid };
	int error;

	target_post_exec(t, "puppet");
	do {
		TRY(DETACH, nmt_detach, .id = t->id);
		t->id = attach(t->pid, 0);
	} while (t->box->busy && random_below(seed, 8));
	MUST(target_wait(t));
	insist_fine(target_inexact(t, 0));

	target_post(t, NULL, SYS_exit_group, ARGS(0));
	do {
		TRY(DETACH, nmt_detach, .id = request.id);
		error = attach_patiently(&request);
	} while (!error && random_below(seed, 16));
	INSIST(!error || error == -ESRCH);
	target_free(t);
	/* It must not stay live for ever. */
	INSIST(EVENTUALLY(has_ended(request.id)));
}

const struct activity pouncing = { "pouncing", pounce, 10, .is_client = true };

/* The newest processes are the ones being born and dying. */
static __u64 any_id(__u64 *seed)
{
	struct nmt_process process = { .find = NMT_FIND_NEXT };
	static __u64 newest;

	if (random_below(seed, 2))
		return id_of_pid(storm_any_workload(seed));
	process.id = newest;
	if (ASK(PROCESS, &process))
		process.id = 0;
	for (newest = process.id; !ASK(PROCESS, &process); process.find = NMT_FIND_NEXT)
		newest = process.id;
	return newest;
}

static void snapshot(__u64 *seed)
{
	static struct view view;
	const __u64 id = any_id(seed);
	const int error = view_take(&view, id);

	/* An attach that comes too late lists the process for a moment. */
	if (error == -ENOENT || (error == -ESRCH && EVENTUALLY(has_ended(id))))
		return;
	/* A followed child may have no map yet, and be in exec. */
	if (error == -ETIMEDOUT && timeout_is_excused("NMT_IOC_SNAPSHOT"))
		return;
	MUST(error);
	insist_fine(view_inconsistent(&view));
	insist_fine(view_unhealthy(&view, ~NMT_DEGRADED_REPAIRED));
}

const struct activity snapshotting = { "snapshotting", snapshot, 10, .is_client = true };

/* Each step ends by closing the descriptor under the process's feet. */
static void listen_briefly(__u64 *seed)
{
	const __u64 id = any_id(seed);
	struct nmt_event events[64];
	__u64 sequence = 0;

	for (int reads = random_below(seed, 4); reads >= 0; reads--) {
		struct nmt_events got = { .id = id,
					  .array = ARRAY_OF(events, 64),
					  .timeout_ms = 20 };
		const int error = ASK(EVENTS, &got);

		if (error == -ENOENT)
			return;
		MUST(error);
		for (__u32 i = 0; i < got.array.count; sequence = events[i++].sequence)
			INSIST(events[i].sequence >= sequence);
	}
}

const struct activity listening = { "listening", listen_briefly, 10, .is_client = true };

static void browse(__u64 *seed)
{
	glob_t found;

	free(file_read(DEBUGFS "nmt/stats"));
	if (glob(DEBUGFS "nmt/*/*", GLOB_NOSORT, NULL, &found))
		return;
	for (int i = 0; i < 4; i++)
		free(file_read(found.gl_pathv[random_below(seed, found.gl_pathc)]));
	globfree(&found);
}

const struct activity browsing = { "browsing", browse, 250, .spans_reloads = true };

static void check(__u64 *seed)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;

	target_churn(t, random_next(seed), 2, 100);
	target_wait(t);
	child = target_clone(t, 0);
	insist_fine(target_inexact(child, 0));
	insist_fine(target_inexact(t, 0));
	target_free(child);
	target_free(t);
}

const struct activity checking = { "checking", check, 100, .is_client = true };

static void fuzz(__u64 *seed)
{
	static struct fuzz_tally tally;

	fuzz_round(random_next(seed), 100, &tally);
}

/* Each round ends the helper and every standing cgroup. */
const struct activity fuzzing = { "fuzzing", fuzz, 200, .is_client = true, .spoils_lull = true };

char *storm_nmtctl(__u64 ms, bool may_fail, const char *const *argv)
{
	const __u64 deadline = now_ms() + ms;
	const int messages = MUST(memfd_create("messages", MFD_CLOEXEC));
	const int output = MUST(memfd_create("output", MFD_CLOEXEC));
	const pid_t pid = MUST(fork());
	char *printed;
	int status;

	if (!pid) {
		dup2(output, STDOUT_FILENO);
		dup2(messages, STDERR_FILENO);
		execvp(argv[0], (char *const *)argv);
		_exit(127);
	}
	while (!waitpid(pid, &status, WNOHANG)) {
		if (ms && (now_ms() >= deadline || storm_is_waiting()))
			kill(pid, SIGKILL);
		usleep(ms && ms < 2000 ? 10000 : 250000);
	}
	printed = file_read(text("/proc/self/fd/%d", output));
	if (status && !(ms && status == SIGKILL) && !(may_fail && status == W_EXITCODE(1, 0))) {
		fprintf(stderr, "%s%s", printed, file_read(text("/proc/self/fd/%d", messages)));
		give_up("nmtctl %s ended with status %#x", argv[1], status);
	}
	close(messages);
	close(output);
	if (!status)
		return printed;
	free(printed);
	return NULL;
}

static void kill_nmtctl(__u64 *seed)
{
	static const char *const commands[][2] = {
		{ "snapshot", "--detail" },
		{ "attach", "--follow" },
		{ "events" },
		{ "baseline" },
		{ "watch" },
	};
	const char *const *command = commands[random_below(seed, COUNT(commands))];
	const char *pid = text("%d", storm_any_workload(seed));
	const __u64 ms = 1 + random_below(seed, 25 << random_below(seed, 7));

	/* It may fail, since another client may detach the process. */
	free(NMTCTL(ms, true, command[0], "--pid", pid, command[1]));
}

const struct activity killing_nmtctl = { "killing_nmtctl", kill_nmtctl, 10, .is_client = true };
